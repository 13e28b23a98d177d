find_package(Protobuf REQUIRED GLOBAL)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET GLOBAL libzstd zlib)

add_library(pintrace_recording_schema STATIC recording.proto)
protobuf_generate(TARGET pintrace_recording_schema)
target_include_directories(pintrace_recording_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(pintrace_recording_schema PRIVATE -w)
target_link_libraries(pintrace_recording_schema PUBLIC protobuf::libprotobuf-lite)

pintrace_add_layer(formats/recording USES ${analysis} LINKS pintrace_recording_schema PkgConfig::libzstd)
install(FILES recording.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/pintrace)
