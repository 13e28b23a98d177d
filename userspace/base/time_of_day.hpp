#pragma once

#include <chrono>
#include <string>

namespace pintrace {

// "2026-01-05T10:00:00.123456Z"
std::string utc_timestamp(std::chrono::system_clock::time_point time);
// "11:00:00.123", in the local time zone.
std::string local_clock_time(std::chrono::system_clock::time_point time);

}  // namespace pintrace
