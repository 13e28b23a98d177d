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

add_executable(speed_gauge speed_gauge.cpp)

if(PINTRACE_BUILD_TRACER)
  # With frame pointers, without which bpftrace would have less of a stack to copy and name.
  pintrace_add_green(green_with_frame_pointers STATIC)
  target_compile_options(green_with_frame_pointers PUBLIC -fno-omit-frame-pointer)
  set_target_properties(green_with_frame_pointers PROPERTIES EXPORT_COMPILE_COMMANDS OFF EXCLUDE_FROM_ALL ON)
  add_executable(pin_bench EXCLUDE_FROM_ALL pin_bench.cpp)
  target_link_libraries(pin_bench PRIVATE green_with_frame_pointers)
  pintrace_keep_full_names(pin_bench)

  add_custom_command(
    OUTPUT floor.bpf.o
    COMMAND ${PINTRACE_BPF_CLANG} @${PROJECT_BINARY_DIR}/bpf/flags.txt
            -c ${CMAKE_CURRENT_SOURCE_DIR}/floor.bpf.c -o floor.bpf.o
    DEPENDS floor.bpf.c
    VERBATIM)
  add_executable(floor_tracer EXCLUDE_FROM_ALL floor_tracer.cpp floor.bpf.o)
  set_source_files_properties(floor.bpf.o PROPERTIES HEADER_FILE_ONLY ON)
  target_link_libraries(floor_tracer PRIVATE PkgConfig::libbpf)
endif()
