pintrace_add_tests(top_e2e_tests . e2e_harness)
pintrace_use_programs(top_e2e_tests jams stalling)
# It would trace the other tests' processes.
pintrace_run_alone(top_e2e_tests Top.WithoutATargetItFindsEachRuntimeAndNamesItsProgram)
