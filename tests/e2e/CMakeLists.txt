add_executable(scenarios targets/scenarios.cpp targets/wait_matrix.cpp)
target_link_libraries(scenarios PRIVATE pintrace::green)
target_compile_options(scenarios PRIVATE -O2 -g -fomit-frame-pointer)
set_target_properties(scenarios PROPERTIES ENABLE_EXPORTS ON)

foreach(target incidents blamed jams)
  add_executable(${target} targets/${target}.cpp)
  target_link_libraries(${target} PRIVATE pintrace::green)
  target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer)
endforeach()

# The probe contract alone, in strict C: as a program, and as a library for a program that has no probes.
add_executable(plain_c targets/plain_fibers.c targets/plain_main.c)
add_library(plain_fibers MODULE targets/plain_fibers.c)
add_executable(late_loader targets/late_loader.c)
foreach(target plain_c plain_fibers late_loader)
  target_link_libraries(${target} PRIVATE pintrace::probes ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -O2 -g -pedantic)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()

add_library(java_natives MODULE java/natives.c)

add_library(e2e_harness STATIC harness/child.cpp harness/java.cpp harness/tracing.cpp)
pintrace_build_quickly(e2e_harness)
target_include_directories(e2e_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(e2e_harness PUBLIC GTest::gmock nlohmann_json::nlohmann_json pintrace_base)
cmake_path(GET PINTRACE_BPF_CLANG FILENAME clang)
target_compile_definitions(e2e_harness PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" CLANG="${clang}")

# Gives a target the path of each program, as a macro of its name in capitals.
function(pintrace_use_programs target)
  foreach(program ${ARGN})
    string(TOUPPER ${program} name)
    target_compile_definitions(${target} PUBLIC ${name}="$<TARGET_FILE:${program}>")
    add_dependencies(${target} ${program})
  endforeach()
endfunction()
add_dependencies(e2e_harness pintrace)
target_compile_definitions(e2e_harness PUBLIC BUILT_PINTRACE="$<TARGET_FILE:pintrace>")
pintrace_use_programs(e2e_harness scenarios plain_c plain_fibers late_loader java_natives pinning_service
                      http_server)

# pintrace_run_alone(PROGRAM TEST...): no other test runs beside these. CTest fails if one of them has been renamed.
function(pintrace_run_alone program)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${program}_alone.cmake)
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [[
foreach(test @ARGN@)
  list(FIND @program@_TESTS ${test} place)
  if(DEFINED @program@_TESTS AND place EQUAL -1)
    message(FATAL_ERROR "@CMAKE_CURRENT_LIST_FILE@ names ${test}, which @program@ does not have")
  endif()
  set_tests_properties(${test} PROPERTIES RUN_SERIAL ON)
endforeach()
]])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# scripts/test.sh runs every test program whose name ends in e2e_tests as root.
pintrace_add_tests(e2e_tests . e2e_harness)
pintrace_run_alone(e2e_tests
  # They would trace the other tests' processes.
  Targets.SystemWideTracingFindsOldNewAndLateLoadingProcesses
  Jvms.SystemWideTracingTakesEachRelease
  # They take the CPUs from the other tests.
  Jdk/EachJvm.ALaunchedJvmIsSeenFromItsFirstVirtualThread/21 Jdk/EachJvm.ALaunchedJvmIsSeenFromItsFirstVirtualThread/25
  # The tracer has to keep up with a flood.
  Events.AHundredThousandPinsOnTwoCarriersAreAllShown
  OpenPins.AttachingAndLeavingInAStormLosesNothing)
foreach(folder blame evidence/kernel hangs jvms loops recording report exports serve top production)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(evidence/java)
add_subdirectory(evidence/python)
