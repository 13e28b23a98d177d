add_executable(stalling targets/stalling.cpp)
target_link_libraries(stalling PRIVATE pintrace::green)
pintrace_keep_full_names(stalling)

pintrace_add_tests(serve_e2e_tests . e2e_harness)
pintrace_use_programs(serve_e2e_tests stalling)
target_compile_definitions(serve_e2e_tests PRIVATE PROMETHEUS_FOLDER="${PROJECT_BINARY_DIR}/prometheus")
