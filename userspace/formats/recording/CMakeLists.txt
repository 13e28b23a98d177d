find_package(Protobuf REQUIRED GLOBAL)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET GLOBAL libzstd zlib)

# dump.proto is for outside readers. pintrace itself goes by the lists of fields that it is made from.
add_library(pintrace_recording_schema STATIC recording.proto migrations/retired.proto)
protobuf_generate(TARGET pintrace_recording_schema IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(pintrace_recording_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(pintrace_recording_schema PRIVATE -w)
target_link_libraries(pintrace_recording_schema PUBLIC protobuf::libprotobuf-lite)

pintrace_add_layer(formats/recording/encoding USES base model LINKS pintrace_recording_schema PkgConfig::libzstd)
pintrace_add_layer(formats/recording/migrations USES ${pure} formats/recording/encoding)
pintrace_add_layer(formats/recording USES ${pure} formats/recording/encoding formats/recording/migrations)

install(FILES recording.proto dump.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/pintrace)
