find_package(Threads REQUIRED GLOBAL)
find_path(PINTRACE_SDT_INCLUDE_DIR sys/sdt.h)
if(NOT PINTRACE_SDT_INCLUDE_DIR)
  message(FATAL_ERROR "sys/sdt.h is missing. On Debian or Ubuntu: apt-get install systemtap-sdt-dev")
endif()

# The probe contract alone, for other fiber libraries and for the tracer.
add_library(pintrace_probes INTERFACE)
add_library(pintrace::probes ALIAS pintrace_probes)
target_include_directories(pintrace_probes INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(pintrace_probes PROPERTIES EXPORT_NAME probes)

# The scripts build with -g1, which leaves lambdas and inlined templates without their namespaces. Code that is traced
# needs those, since they tell the runtime's frames from the application's.
function(pintrace_keep_full_names target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Debug,RelWithDebInfo>:-g>)
endfunction()

# A function, because tests and benchmarks build variants of the library.
function(pintrace_add_green name)
  set(src ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${src}/*.cpp)
  add_library(${name} ${ARGN} ${sources})
  target_include_directories(${name} PRIVATE ${src})
  target_compile_features(${name} PUBLIC cxx_std_20)
  # Stack probes keep a large frame from jumping over its guard. A shadow stack would not follow a switch.
  target_compile_options(${name} PUBLIC -fstack-clash-protection
                                 PRIVATE $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-fcf-protection=none> -fno-semantic-interposition)
  pintrace_keep_full_names(${name})
  target_link_libraries(${name} PUBLIC pintrace_probes Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ${PINTRACE_UNITY}
                                           UNITY_BUILD_BATCH_SIZE 0)
  # It has to be the first to include the probes' header.
  set_source_files_properties(${src}/platform/probes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

pintrace_add_green(green)
add_library(pintrace::green ALIAS green)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pintrace)
write_basic_package_version_file(pintraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS green pintrace_probes EXPORT pintraceTargets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT pintraceTargets NAMESPACE pintrace:: DESTINATION ${package_dir})
install(FILES cmake/pintraceConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/pintraceConfigVersion.cmake
        DESTINATION ${package_dir})
