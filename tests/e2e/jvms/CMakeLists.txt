pintrace_add_tests(jvms_e2e_tests . e2e_harness)
pintrace_run_alone(jvms_e2e_tests
  # It would trace the other tests' processes.
  MovingJvms.SystemWideTracingCountsTheStartsThatItMisses)
