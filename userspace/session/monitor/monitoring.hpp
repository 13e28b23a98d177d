#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace pintrace {

// How closely a trace looks for the states that make no event.
enum class Monitoring : std::uint8_t {
  none,
  usual,          // it takes no dump for `saturated` or `unknown`
  every_verdict,  // for a host, at the least cost
  on_screen       // the same, but more often
};

// Is told for how long a process has been watched, and how long that may take. False ends the watch.
using MayGoOn = std::function<bool(std::chrono::nanoseconds watched, std::chrono::nanoseconds most)>;

}  // namespace pintrace
