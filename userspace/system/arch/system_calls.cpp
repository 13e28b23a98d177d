#include "system/arch/system_calls.hpp"

#include <asm/unistd.h>

#include <map>
#include <string_view>

namespace pintrace {

std::string system_call_name(int number) {
  static const std::map<int, std::string_view> kNames{
#include "system_calls.inc"
  };
  const auto found = kNames.find(number);
  return found != kNames.end() ? std::string(found->second) : "syscall " + std::to_string(number);
}

bool is_poll(int number) {
  const std::string name = system_call_name(number);
  return name == "poll" || name == "ppoll";
}

}  // namespace pintrace
