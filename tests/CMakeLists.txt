find_package(GTest REQUIRED)
include(GoogleTest)
if(CMAKE_CROSSCOMPILING)
  set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST) # since the programs cannot run here
endif()
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
# Tests are slow to compile and quick to run.
set(quick_build -O0 -g1)

# A plugin uses the runtime of the program that loads it.
foreach(plugin alpha bravo)
  add_library(${plugin} MODULE support/plugin.cpp)
  target_compile_definitions(${plugin} PRIVATE PLUGIN=${plugin})
  target_link_libraries(${plugin} PRIVATE pintrace::probes)
endforeach()

# Most of the time goes into the templates of GoogleTest and JSON, which files that are compiled together share.
function(pintrace_build_quickly target)
  target_compile_options(${target} PRIVATE ${quick_build})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PINTRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# pintrace_add_tests(NAME FOLDER LIBRARY...) makes a test program of the files in FOLDER, which share one translation
# unit. Two of them cannot give one name to different things, even in an unnamed namespace.
function(pintrace_add_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  pintrace_build_quickly(${name})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  target_compile_definitions(${name} PRIVATE ALPHA_PLUGIN="$<TARGET_FILE:alpha>" BRAVO_PLUGIN="$<TARGET_FILE:bravo>")
  add_dependencies(${name} alpha bravo)
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 1500 LABELS ${name} ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

pintrace_add_tests(runtime_tests unit/runtime pintrace::green)
target_include_directories(runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
set_target_properties(runtime_tests PROPERTIES ENABLE_EXPORTS ON)

if(PINTRACE_BUILD_TRACER)
  find_library(PINTRACE_RAPIDCHECK rapidcheck REQUIRED)
  pintrace_add_tests(tracer_tests unit/tracer pintrace_commands ${PINTRACE_RAPIDCHECK})
  target_compile_definitions(tracer_tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_subdirectory(e2e)
  add_subdirectory(incidents)
  add_subdirectory(replay)
  add_subdirectory(fuzz)
  add_test(NAME Package.BuildsOutsideTheCheckout
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_test(NAME Package.TheManualsLinksResolve
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/manual.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_test(NAME Layers.OnlyAForbiddenIncludeFailsTheBuild
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cmake/layers.sh ${PROJECT_SOURCE_DIR})
  add_test(NAME Scripts.WaitForAnotherApt
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/apt_lock.sh ${PROJECT_SOURCE_DIR})
  set_tests_properties(Scripts.WaitForAnotherApt PROPERTIES SKIP_RETURN_CODE 77)
endif()
