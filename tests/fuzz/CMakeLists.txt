# pintrace_add_fuzzer(NAME LIBRARY...) takes NAME_fuzzer.cpp, and scripts/fuzz.sh starts it from NAME_seeds/.
# Other builds only compile it, so that it cannot fall behind.
function(pintrace_add_fuzzer name)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cpp)
    target_compile_options(${name}_fuzzer PRIVATE ${quick_build})
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
endfunction()

pintrace_add_fuzzer(recording pintrace_formats_recording pintrace_formats_json)
pintrace_add_fuzzer(green pintrace_session pintrace_runtimes_green pintrace_formats_text)
pintrace_add_fuzzer(hotspot pintrace_session pintrace_runtimes_hotspot pintrace_formats_text)
pintrace_add_fuzzer(python pintrace_session pintrace_runtimes_python pintrace_formats_text)
