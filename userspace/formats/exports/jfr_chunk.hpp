#pragma once

#include <map>
#include <unordered_set>

#include "base/output.hpp"
#include "base/time.hpp"
#include "formats/exports/jfr_record.hpp"

namespace pintrace::jfr {

// Refers to a constant. 0 is null.
using Key = std::uint64_t;

// A part of a JFR file that stands alone: events, the constants that they refer to, and the metadata. Its
// ticks are nanoseconds since 1970.
class Chunk {
 public:
  Key constant(Type type, const Fields& value);
  void add_event(const Fields& event, Nanos start, Nanos end);

  [[nodiscard]] std::size_t size() const { return events_.size() + pooled_bytes_; }
  void write(Output& output) const;

 private:
  struct Pool {
    std::unordered_set<Key> keys;
    Fields entries;
  };

  Fields events_;
  std::map<Type, Pool> pools_;
  std::size_t pooled_bytes_ = 0;
  Nanos start_ = Nanos::max();
  Nanos end_{};
};

}  // namespace pintrace::jfr
