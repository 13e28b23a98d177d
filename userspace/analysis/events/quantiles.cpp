#include "analysis/events/quantiles.hpp"

#include <algorithm>
#include <bit>

namespace pintrace {

void Quantiles::add(std::chrono::nanoseconds duration) {
  // Durations share a bucket if their first eight bits are equal.
  constexpr unsigned kSignificantBits = 8;
  const auto value = static_cast<std::uint64_t>(std::max<std::int64_t>(duration.count(), 0));
  const std::uint64_t ignored = std::bit_ceil((value >> kSignificantBits) + 1) - 1;
  auto bucket = std::ranges::lower_bound(buckets_, value & ~ignored, {}, &Bucket::longest);
  if (bucket == buckets_.end() || bucket->longest > (value | ignored)) bucket = buckets_.emplace(bucket);
  bucket->longest = std::max(bucket->longest, value);
  ++bucket->count;
  ++count_;
}

std::chrono::nanoseconds Quantiles::percentile(unsigned percent) const {
  std::uint64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (seen * 100 >= count_ * percent) return std::chrono::nanoseconds(bucket.longest);
  }
  return {};
}

}  // namespace pintrace
