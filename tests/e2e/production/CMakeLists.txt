# pintrace_add_tests(production_e2e_tests . e2e_harness)
