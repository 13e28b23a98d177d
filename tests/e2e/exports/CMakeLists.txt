# pintrace_add_tests(exports_e2e_tests . e2e_harness)
