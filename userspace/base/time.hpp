#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace pintrace {

// Both a length of time and a reading of CLOCK_MONOTONIC.
using Nanos = std::chrono::nanoseconds;

inline Nanos monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Reads "20ms", "1.5 S", "1m30s" or "0". Throws a usage error that names the cause.
Nanos parse_duration(std::string_view text);

// About four digits and a unit: "200.1ms", "1.50s", "2m03s".
std::string format_duration(Nanos length);
// Exact and short, as a user would type it: "20ms".
std::string format_setting(Nanos length);

}  // namespace pintrace
