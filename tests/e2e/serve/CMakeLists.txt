add_executable(stalling targets/stalling.cpp)
target_link_libraries(stalling PRIVATE pintrace::green)
pintrace_keep_full_names(stalling)
foreach(target python_too_old python_too_new)
  add_executable(${target} targets/other_python.c)
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
endforeach()
target_compile_definitions(python_too_new PRIVATE VERSION=0x036300f0)

pintrace_add_tests(serve_e2e_tests . e2e_harness)
pintrace_use_programs(serve_e2e_tests stalling jams python_too_old python_too_new)
target_compile_definitions(serve_e2e_tests PRIVATE PROMETHEUS_FOLDER="${PROJECT_BINARY_DIR}/prometheus")
pintrace_run_alone(serve_e2e_tests
  # On a crowded machine, the carriers wait for a CPU rather than in pins or at work.
  Alerts.ShortPinsAndAnExhaustedPoolAreFoundWithTheirLines AlertsSoak.EachIncidentFiresItsAlertWithItsLine)
