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
#ifdef __NR_poll
  if (number == __NR_poll) return true;
#endif
  return number == __NR_ppoll;
}

}  // namespace pintrace
