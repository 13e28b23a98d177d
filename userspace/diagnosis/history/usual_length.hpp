// How long some wait usually takes, if that is longer than a verdict would otherwise allow.
#pragma once

#include <algorithm>

#include "base/time.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {

// It is the shortest of the first few long waits that have ended well, one after another. It then stays, so
// that a service which gets ever slower never makes that normal.
class UsualLength {
 public:
  void note_end(Nanos length, Nanos now) {
    if (count_ == threshold::kTimesToBeUsual || length > threshold::kLongestLongPoll ||
        (count_ > 0 && now - length < last_end_))
      return;
    shortest_ = ++count_ == 1 ? length : std::min(shortest_, length);
    last_end_ = now;
  }

  // 0 until it is known.
  [[nodiscard]] Nanos value() const { return count_ == threshold::kTimesToBeUsual ? shortest_ : Nanos(); }

 private:
  std::size_t count_ = 0;
  Nanos shortest_{}, last_end_{};
};

}  // namespace pintrace
