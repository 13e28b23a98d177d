foreach(example pinning_service http_server)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pintrace::green)
endforeach()
