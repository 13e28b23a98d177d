# The session, the runtimes and the analysis, on saved captures and saved memory. They need no root.
add_library(replay_support STATIC support/saved.cpp support/replayed_kernel.cpp ../e2e/harness/child.cpp)
pintrace_build_quickly(replay_support)
target_include_directories(replay_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(replay_support PUBLIC pintrace_session pintrace_runtimes_list)
target_compile_definitions(replay_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

pintrace_add_tests(replay_tests . replay_support)
pintrace_use_programs(replay_tests incidents)

add_executable(save_captures tools/save_captures.cpp)
pintrace_build_quickly(save_captures)
target_link_libraries(save_captures PRIVATE replay_support)
