# pintrace_add_tests(hangs_e2e_tests . e2e_harness)
