pintrace_add_tests(recording_e2e_tests . e2e_harness)
pintrace_use_programs(recording_e2e_tests stalling)

# These need no privileges.
pintrace_add_tests(recording_tests format e2e_harness pintrace_formats_recording pintrace_formats_text
                   ${PINTRACE_RAPIDCHECK})
