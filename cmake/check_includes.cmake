# cmake -DROOT=... -DFOLDER=... -DUSES=A,B -P check_includes.cmake
# Fails if a file in FOLDER includes one of the project's that is neither in FOLDER nor in USES. A use is a folder,
# a folder with those below it if it ends in a slash, or one file.
cmake_minimum_required(VERSION 3.25)
string(REPLACE "," ";" uses "${USES}")

function(is_allowed path result)
  cmake_path(GET path PARENT_PATH parent)
  set(${result} TRUE PARENT_SCOPE)
  foreach(use ${FOLDER} ${uses})
    string(FIND "${path}" "${use}" at)
    if(use STREQUAL parent OR use STREQUAL path OR (use MATCHES "/$" AND at EQUAL 0))
      return()
    endif()
  endforeach()
  set(${result} FALSE PARENT_SCOPE)
endfunction()

file(GLOB files RELATIVE ${ROOT} ${ROOT}/${FOLDER}/*.[ch] ${ROOT}/${FOLDER}/*.[ch]pp)
foreach(file ${files})
  # Without the rest of each line, where a square bracket would keep CMake from splitting the list.
  file(READ ${ROOT}/${file} text)
  string(REGEX MATCHALL "\n[ \t]*#[ \t]*include[ \t]*[\"<][^\">]*" lines "\n${text}")
  foreach(line ${lines})
    string(REGEX REPLACE "^[^\"<]*[\"<](.*)" "\\1" included "${line}")
    # Where the compiler looks for it. Any other header is a library's.
    foreach(path ${FOLDER}/${included} userspace/${included} ${included})
      cmake_path(NORMAL_PATH path)
      if(EXISTS ${ROOT}/${path} AND NOT IS_DIRECTORY ${ROOT}/${path})
        is_allowed(${path} allowed)
        if(NOT allowed)
          message(SEND_ERROR "${file} includes ${path}, but ${FOLDER} may use only: ${uses}")
        endif()
        break()
      endif()
    endforeach()
  endforeach()
endforeach()
