pintrace_add_tests(exports_e2e_tests . e2e_harness pintrace_formats_exports)
target_compile_definitions(exports_e2e_tests PRIVATE NODE_MODULES="${PROJECT_BINARY_DIR}/node_modules")
