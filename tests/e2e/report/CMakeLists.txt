pintrace_add_tests(report_e2e_tests . e2e_harness pintrace_formats_recording)
target_compile_definitions(report_e2e_tests PRIVATE NODE_MODULES="${PROJECT_BINARY_DIR}/node_modules")
# The judge has names that the tests of hangs use too.
set_source_files_properties(made_up.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
