pintrace_add_tests(recording_e2e_tests . e2e_harness)

# These need no privileges.
pintrace_add_tests(recording_tests format e2e_harness pintrace_recording ${PINTRACE_RAPIDCHECK})

add_subdirectory(${PROJECT_SOURCE_DIR}/tests/fuzz ${PROJECT_BINARY_DIR}/tests/fuzz)
