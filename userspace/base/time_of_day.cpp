#include "base/time_of_day.hpp"

#include <fmt/chrono.h>

namespace pintrace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

std::string utc_timestamp(system_clock::time_point time) {
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(system_clock::to_time_t(time)),
                     time.time_since_epoch() % 1s / 1us);
}

std::string local_clock_time(system_clock::time_point time) {
  return fmt::format("{:%T}.{:03}", fmt::localtime(system_clock::to_time_t(time)),
                     time.time_since_epoch() % 1s / 1ms);
}

}  // namespace pintrace
