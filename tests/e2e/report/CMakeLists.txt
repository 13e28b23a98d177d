# pintrace_add_tests(report_e2e_tests . e2e_harness)
