#pragma once

#include <optional>

#include "base/time.hpp"

namespace pintrace::hotspot {

// What a JVM's two clocks say at one moment.
struct JavaClock {
  std::optional<Nanos> nano_time;  // nothing if its time namespace could not be read
  Nanos since_1970{};
};

}  // namespace pintrace::hotspot
