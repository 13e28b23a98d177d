#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace pintrace {

// Quantiles of any number of durations, in at most 128 buckets for each power of two.
class Quantiles {
 public:
  void add(std::chrono::nanoseconds duration);
  // Returns one of the added durations, which is at most 1% above the exact percentile. Zero if there is
  // none.
  [[nodiscard]] std::chrono::nanoseconds percentile(unsigned percent) const;

 private:
  struct Bucket {
    std::uint64_t longest = 0;
    std::uint64_t count = 0;
  };

  std::vector<Bucket> buckets_;  // those in use, ascending
  std::uint64_t count_ = 0;
};

}  // namespace pintrace
