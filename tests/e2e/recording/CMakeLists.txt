pintrace_add_tests(recording_e2e_tests . e2e_harness)
pintrace_use_programs(recording_e2e_tests stalling incidents jams)

add_executable(print_dump_schema tools/print_dump_schema.cpp)
pintrace_build_quickly(print_dump_schema)
target_link_libraries(print_dump_schema PRIVATE pintrace_base pintrace_model)
add_custom_target(update_dump_proto
                  print_dump_schema > ${PROJECT_SOURCE_DIR}/userspace/formats/recording/dump.proto)

# These need no privileges.
pintrace_add_tests(recording_tests format e2e_harness pintrace_formats_recording pintrace_formats_text
                   ${PINTRACE_RAPIDCHECK})
pintrace_use_programs(recording_tests print_dump_schema)
