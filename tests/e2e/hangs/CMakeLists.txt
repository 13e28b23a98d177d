pintrace_add_tests(hangs_e2e_tests . e2e_harness)
pintrace_use_programs(hangs_e2e_tests incidents jams)
pintrace_run_alone(hangs_e2e_tests
  # They are about who gets the CPUs.
  Outside.OverloadOnTheOnlyCpuGetsNoMoreCarriers Outside.OverloadGetsMoreCarriersOnlyWhileACpuIsFree
  Outside.ACrowdedMachineIsNotOverload Outside.AQuotaIsNamed
  Jdk/OutsideJvm.AFullHeapIsAPauseAndMoreHeapEndsIt/21 Jdk/OutsideJvm.AFullHeapIsAPauseAndMoreHeapEndsIt/25)
