pintrace_add_tests(hangs_e2e_tests . e2e_harness)
pintrace_use_programs(hangs_e2e_tests incidents jams)
pintrace_run_alone(hangs_e2e_tests
  # They are about who gets the CPUs.
  GreenDump.AYieldStormIsSaturationWithItsRateAndItsFrame GreenDump.ThreadsThatComputeStarveTheRest
  Jdk/JvmHangs.AYieldStormIsSaturation/21 Jdk/JvmHangs.AYieldStormIsSaturation/25
  Jdk/JvmHangs.ThreadsThatComputeStarveTheRest/21 Jdk/JvmHangs.ThreadsThatComputeStarveTheRest/25
  Outside.OverloadOnTheOnlyCpuGetsNoMoreCarriers Outside.OverloadGetsMoreCarriersOnlyWhileACpuIsFree
  Outside.ACrowdedMachineIsNotOverload Outside.AQuotaIsNamed
  Jdk/OutsideJvm.AFullHeapIsAPauseAndMoreHeapEndsIt/21 Jdk/OutsideJvm.AFullHeapIsAPauseAndMoreHeapEndsIt/25)
