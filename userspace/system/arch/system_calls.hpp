#pragma once

#include <string>

namespace pintrace {

// "read", or "syscall 470" for one that is newer than our headers.
std::string system_call_name(int number);
bool is_poll(int number);

}  // namespace pintrace
