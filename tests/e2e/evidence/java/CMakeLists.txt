pintrace_add_tests(java_evidence_e2e_tests . e2e_harness pintrace_runtimes_hotspot)
# The thread must get a CPU while it is sampled.
pintrace_run_alone(java_evidence_e2e_tests
  Jdk/JavaRunning.ACompiledThreadHasItsStack/17 Jdk/JavaRunning.AnInterpretedThreadHasItsStack/17
  Jdk/JavaRunning.ACompiledThreadHasItsStack/21 Jdk/JavaRunning.AnInterpretedThreadHasItsStack/21
  Jdk/JavaRunning.ACompiledThreadHasItsStack/25 Jdk/JavaRunning.AnInterpretedThreadHasItsStack/25)
