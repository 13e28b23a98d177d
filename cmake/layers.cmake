# A layer is one folder of the tracer. Each states what it may use, and the build fails on any other #include.

# pintrace_check_includes(NAME FOLDER USES...) makes the target NAME, which checks the files directly in FOLDER.
# FOLDER and USES are paths from the project's root. A use that ends in a slash includes the folders below it.
function(pintrace_check_includes name folder)
  set(root ${PROJECT_SOURCE_DIR})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
  file(GLOB files CONFIGURE_DEPENDS ${root}/${folder}/*.[ch] ${root}/${folder}/*.[ch]pp)
  list(JOIN ARGN "," uses)
  add_custom_command(
    OUTPUT ${name}.checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFOLDER=${folder} -DUSES=${uses} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.checked
    DEPENDS ${files} ${script}
    COMMENT "Checking what ${folder} uses"
    VERBATIM)
  add_custom_target(${name} DEPENDS ${name}.checked)
endfunction()

# The first layer precompiles the headers that nearly all of them include, and the others reuse that.
function(pintrace_precompile_headers name)
  get_property(first GLOBAL PROPERTY PINTRACE_FIRST_LAYER)
  if(first)
    target_precompile_headers(${name} REUSE_FROM ${first})
  else()
    set_property(GLOBAL PROPERTY PINTRACE_FIRST_LAYER ${name})
    target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <filesystem> <functional> <map> <memory>
                              <optional> <set> <span> <string> <thread> <unordered_map> <vector> <fmt/format.h>)
  endif()
endfunction()

# pintrace_add_layer(FOLDER [USES FOLDER...] [LINKS LIBRARY...]) makes a library of userspace/FOLDER.
# The library of system/kernel is pintrace_system_kernel. USES takes folders of userspace/, or paths in bpf/.
function(pintrace_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  string(REPLACE "/" "_" name pintrace_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/userspace/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  if(sources)
    set(scope PUBLIC)
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${PINTRACE_UNITY} UNITY_BUILD_BATCH_SIZE 12)
    if(PINTRACE_PRECOMPILE)
      pintrace_precompile_headers(${name})
    endif()
  else()
    set(scope INTERFACE)
    add_library(${name} INTERFACE)
  endif()
  target_include_directories(${name} ${scope} ${PROJECT_SOURCE_DIR}/userspace ${PROJECT_SOURCE_DIR})
  target_compile_features(${name} ${scope} cxx_std_20)
  target_link_libraries(${name} ${scope} ${layer_LINKS})

  set(uses)
  foreach(use ${layer_USES})
    if(use MATCHES "^bpf")
      list(APPEND uses ${use})
    else()
      list(APPEND uses userspace/${use})
      string(REPLACE "/" "_" library pintrace_${use})
      target_link_libraries(${name} ${scope} ${library})
    endif()
  endforeach()
  pintrace_check_includes(${name}_includes userspace/${folder} ${uses})
  add_dependencies(${name} ${name}_includes)
endfunction()

# pintrace_add_stack(LIST FOLDER...) makes a layer of each folder, and appends it to the variable LIST. Each may use
# what the list has before it.
function(pintrace_add_stack list)
  foreach(folder ${ARGN})
    pintrace_add_layer(${folder} USES ${${list}})
    list(APPEND ${list} ${folder})
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
