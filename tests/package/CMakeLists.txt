# A project outside the checkout. With GIT_URL it fetches pintrace; otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(pintrace GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(pintrace)
else()
  find_package(pintrace REQUIRED)
endif()

add_executable(outside outside.cpp)
target_link_libraries(outside PRIVATE pintrace::green)
