add_executable(hazards targets/hazards.cpp)
target_link_libraries(hazards PRIVATE pintrace::green)
add_executable(raw_records targets/raw_records.cpp)
target_link_libraries(raw_records PRIVATE pintrace::probes Threads::Threads)
add_executable(launcher targets/launcher.c)
foreach(target hazards raw_records)
  target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer)
endforeach()

add_library(production_support STATIC support/production.cpp)
target_compile_options(production_support PRIVATE ${quick_build})
target_link_libraries(production_support PUBLIC e2e_harness)
pintrace_use_programs(production_support hazards raw_records launcher)

pintrace_add_tests(production_e2e_tests . production_support pintrace_system_kernel pintrace_system_symbols)
# Link-time optimization needs the linker of Clang's own version.
string(REPLACE clang lld lld ${clang})
target_compile_definitions(production_e2e_tests PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}" USE_LLD="-fuse-ld=${lld}")
add_dependencies(production_e2e_tests green man_page)
pintrace_use_programs(production_e2e_tests jams)
pintrace_run_alone(production_e2e_tests
  # Another test's probes would change the code that it compares.
  Harmless.ThreadsThatYieldMigrateAndThrowComputeTheSameWhileTracersComeAndGo
  # The kernel counts locked memory for each user, and other tests run as the same one.
  Privileges.ASecondTracerWithNoMemoryToLockSaysSo
  # It takes a CPU at real-time priority.
  RareTimings.TimeThatAHypervisorStealsIsAWaitForACpuAndNotBusy
  # The tracer has to keep up with a flood.
  Processes.TwoHundredAtOnceAreEachCountedAndNamed
  Stacks.TwentyThousandDifferentOnesEachStayWithTheirPin)

# These change the kernel's settings, so only scripts/test-guest.sh runs them, in its guest.
add_executable(guest_tests guest/settings_test.cpp)
target_compile_options(guest_tests PRIVATE ${quick_build})
target_link_libraries(guest_tests PRIVATE production_support GTest::gtest_main)
