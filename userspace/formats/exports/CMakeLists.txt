# Only headers, so it costs nothing at start-up.
find_path(PINTRACE_PROTOZERO protozero/pbf_builder.hpp REQUIRED)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pintrace_add_layer(formats/exports USES ${formats} LINKS PkgConfig::zlib)
target_include_directories(pintrace_formats_exports SYSTEM PRIVATE ${PINTRACE_PROTOZERO})
