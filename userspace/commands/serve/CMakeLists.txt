# Beast is only headers, so the other subcommands have no further library to load.
find_path(PINTRACE_BEAST boost/beast/version.hpp REQUIRED)
pintrace_add_layer(commands/serve USES ${formats})
target_include_directories(pintrace_commands_serve SYSTEM PRIVATE ${PINTRACE_BEAST})
# Debug information for its templates would take long to compile, and much room.
set_source_files_properties(http_server.cpp PROPERTIES COMPILE_OPTIONS -g1 SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON)
