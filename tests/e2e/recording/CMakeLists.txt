# pintrace_add_tests(recording_e2e_tests . e2e_harness)
