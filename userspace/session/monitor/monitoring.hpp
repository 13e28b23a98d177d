#pragma once

#include <cstdint>

namespace pintrace {

// How closely a trace looks for the states that make no event.
enum class Monitoring : std::uint8_t {
  none,
  usual,          // it takes no dump for `saturated` or `unknown`
  every_verdict,  // for a host, at the least cost
  on_screen       // the same, but more often
};

}  // namespace pintrace
