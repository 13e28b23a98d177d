# Beast is only headers, so the other subcommands have no further library to load.
find_package(Boost 1.74 REQUIRED CONFIG GLOBAL)
pintrace_add_layer(commands/serve USES ${formats} LINKS Boost::headers)
# Debug information for its templates would take long to compile, and much room.
set_source_files_properties(http_server.cpp PROPERTIES COMPILE_OPTIONS -g1 SKIP_UNITY_BUILD_INCLUSION ON)
