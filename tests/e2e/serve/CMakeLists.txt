# pintrace_add_tests(serve_e2e_tests . e2e_harness)
