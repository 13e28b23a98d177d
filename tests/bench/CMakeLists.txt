find_package(Boost REQUIRED COMPONENTS context fiber)

pintrace_add_green(green_without_probes STATIC)
target_compile_definitions(green_without_probes PUBLIC PINTRACE_NO_PROBES)

add_executable(green_bench green_bench.cpp)
target_link_libraries(green_bench PRIVATE green)
add_executable(green_bench_without_probes green_bench.cpp)
target_link_libraries(green_bench_without_probes PRIVATE green_without_probes)
# The linter has seen these sources already.
set_target_properties(green_without_probes green_bench_without_probes PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(fiber_bench fiber_bench.cpp)
target_link_libraries(fiber_bench PRIVATE Boost::fiber Boost::context)

add_executable(switch_bench switch_bench.cpp)
target_include_directories(switch_bench PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(switch_bench PRIVATE green Boost::context)

add_custom_target(runtime_benchmarks
  DEPENDS green_bench green_bench_without_probes fiber_bench switch_bench http_server)
