if(PINTRACE_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(Protobuf_USE_STATIC_LIBS ON)
  # Debian has no archive of it.
  add_library(fmt::fmt INTERFACE IMPORTED GLOBAL)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
else()
  find_package(fmt REQUIRED GLOBAL)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf zlib)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED GLOBAL)
# Not libbcc.so, which would load all of LLVM.
find_library(PINTRACE_BCC_LOADER libbcc-loader-static.a REQUIRED)
find_library(PINTRACE_LIBIBERTY iberty REQUIRED)

pintrace_add_layer(base LINKS fmt::fmt Threads::Threads)
pintrace_add_layer(model)

set(system base model bpf/abi bpf/copying)
pintrace_add_layer(system/arch USES ${system})
list(APPEND system system/arch)
pintrace_add_layer(system/process USES ${system}
                   LINKS pintrace::probes ${PINTRACE_BCC_LOADER} PkgConfig::libdw PkgConfig::libbpf)
list(APPEND system system/process)
pintrace_add_layer(system/symbols USES ${system} LINKS ${PINTRACE_LIBIBERTY})
pintrace_add_layer(system/kernel USES ${system} LINKS pintrace_tracer_skeleton
                   pintrace_tracer_without_layouts_skeleton pintrace_tracer_without_loop_helper_skeleton)
list(APPEND system system/symbols system/kernel)

# These read no process and no file, so they serve a live trace and a recording alike.
set(pure base model)
pintrace_add_stack(pure analysis/frames runtimes/descriptor)
set(runtime_names green hotspot python)
foreach(name ${runtime_names})
  pintrace_add_layer(runtimes/${name}/descriptor USES ${pure})
  list(APPEND descriptors runtimes/${name}/descriptor)
endforeach()
pintrace_add_layer(runtimes/catalog USES ${pure} ${descriptors})
list(APPEND pure runtimes/catalog)
pintrace_add_stack(pure analysis/events analysis/gate analysis/host diagnosis/thresholds diagnosis/load diagnosis/waits
                   diagnosis/history diagnosis/findings diagnosis wording analysis/report diagnosis/recordings)

pintrace_add_layer(runtimes USES ${system} runtimes/catalog)
set(reading ${system} runtimes bpf/runtimes)
pintrace_add_layer(runtimes/green USES ${reading})
set(hotspot ${reading})
pintrace_add_stack(hotspot runtimes/hotspot/vm runtimes/hotspot/stacks runtimes/hotspot/libraries runtimes/hotspot/code
                   runtimes/hotspot/threads runtimes/hotspot)
pintrace_add_layer(runtimes/python/bytecode USES base model)
pintrace_add_layer(runtimes/python USES ${reading} runtimes/python/descriptor runtimes/python/bytecode)
list(TRANSFORM runtime_names PREPEND runtimes/ OUTPUT_VARIABLE readers)
pintrace_add_layer(runtimes/list USES runtimes ${readers})

pintrace_add_layer(evidence USES ${system})
set(session ${system} ${pure} runtimes evidence)
pintrace_add_stack(session session/monitor session/processes session/capture session)

pintrace_add_layer(formats/text USES ${pure})
pintrace_add_layer(formats/json USES ${pure} formats/text LINKS nlohmann_json::nlohmann_json)
set(formats ${pure} formats/text formats/json)
add_subdirectory(formats/recording)
add_subdirectory(formats/exports)
add_subdirectory(formats/page)
pintrace_add_layer(formats/top USES ${formats})
list(APPEND formats formats/recording formats/exports formats/page)

pintrace_add_layer(commands/report USES ${formats})
add_subdirectory(commands/serve)
add_subdirectory(commands/top)
pintrace_add_layer(commands/doctor USES ${session} runtimes/list formats/text)
pintrace_add_layer(commands USES ${session} ${formats} runtimes/list formats/top commands/report commands/serve
                   commands/top commands/doctor LINKS CLI11::CLI11)
target_compile_definitions(pintrace_commands PRIVATE PINTRACE_RELEASE="${PROJECT_VERSION}")

# The names of system calls come from the kernel's own header.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include asm/unistd.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" system_calls "${macros}")
list(TRANSFORM system_calls REPLACE "#define __NR_(.+)" "{__NR_\\1, \"\\1\"},")
list(SORT system_calls)
list(JOIN system_calls "\n" system_calls)
file(CONFIGURE OUTPUT system_calls.inc CONTENT "${system_calls}\n")
target_include_directories(pintrace_system_arch PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(pintrace commands/main.cpp)
target_link_libraries(pintrace PRIVATE pintrace_commands)
if(PINTRACE_STATIC)
  # What elfutils itself needs. The order of archives matters, unless they are a group.
  foreach(name dw elf z zstd lzma bz2)
    find_library(PINTRACE_ARCHIVE_${name} ${name} REQUIRED)
    list(APPEND archives ${PINTRACE_ARCHIVE_${name}})
  endforeach()
  list(JOIN archives " " archives)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -Wl,--start-group ${archives} -Wl,--end-group")
  target_link_options(pintrace PRIVATE -static)
endif()
install(TARGETS pintrace)
