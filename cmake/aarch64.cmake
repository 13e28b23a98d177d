# A toolchain file for Debian's cross compiler. PINTRACE_LIBRARIES is a folder in which the arm64 packages of the
# libraries are unpacked; scripts/release.sh makes one. Libraries that are only headers are the host's.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PINTRACE_LIBRARIES)

set(CMAKE_FIND_ROOT_PATH ${PINTRACE_LIBRARIES} /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${PINTRACE_LIBRARIES}/usr/include ${PINTRACE_LIBRARIES}/usr/include/aarch64-linux-gnu)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${CMAKE_C_STANDARD_INCLUDE_DIRECTORIES})
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${PINTRACE_LIBRARIES})
set(ENV{PKG_CONFIG_LIBDIR} ${PINTRACE_LIBRARIES}/usr/lib/aarch64-linux-gnu/pkgconfig)
# GCC notes where it passes arguments differently from GCC 9 and older.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
