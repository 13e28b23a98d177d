#pragma once

#include <sys/utsname.h>

#include <iterator>
#include <string>

namespace pintrace {

inline std::string host_name() {
  utsname system{};
  uname(&system);
  return std::data(system.nodename);
}

}  // namespace pintrace
