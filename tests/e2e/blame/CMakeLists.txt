pintrace_add_tests(blame_e2e_tests . e2e_harness)
pintrace_use_programs(blame_e2e_tests blamed)
pintrace_run_alone(blame_e2e_tests
  # On a crowded machine, the carriers wait for a CPU rather than in pins, and a query is no longer short.
  Service.EachIncidentIsBlamedOnItsLine Service.AStrictCheckGivesTheSameResultEachTime
  ServiceSoak.FiveHundredDumpsOfSoundServersRaiseNoAlarm
  # The program's own clock also counts the wait for a CPU before each sleep.
  ShortHolds/EachRuntime.SamplesAddUpToTheProgramsOwnClock/java)
