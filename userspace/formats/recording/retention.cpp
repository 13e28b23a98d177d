#include "formats/recording/retention.hpp"

#include <algorithm>

#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {
namespace {

using namespace std::chrono_literals;

// Small chunks lose less to damage, but each chunk repeats the stacks. So the size grows with the file's.
constexpr std::uint64_t kSmallestChunk = kMebibyte / 64;
constexpr std::uint64_t kLargestChunk = kMebibyte / 4;
// Chunks with many stacks grow further, or most of a reader's time would go into the repeated stacks.
constexpr std::uint64_t kStackWeightPerByte = 32;
constexpr Nanos kLongestChunk = 5min;
constexpr int kChunksInLimit = 8;

}  // namespace

Retention::Retention(const RecordingLimits& limits, std::span<const Chunk> earlier)
    : limits_(limits), chunks_(earlier.begin(), earlier.end()) {
  for (const Chunk& chunk : chunks_) size_ += chunk.size;
}

std::uint64_t Retention::chunk_size(std::uint64_t stack_weight) const {
  const std::uint64_t usual = std::clamp(size_before_chunk_, kSmallestChunk, kLargestChunk);
  return std::min(std::max(usual, stack_weight / kStackWeightPerByte),
                  limits_.max_size.value_or(UINT64_MAX) / kChunksInLimit);
}

Nanos Retention::chunk_duration() const {
  return std::min(kLongestChunk, limits_.max_age.value_or(Nanos::max()) / kChunksInLimit);
}

void Retention::start_chunk() {
  size_before_chunk_ = size_;
  if (limits_.any()) chunks_.emplace_back();
}

std::uint64_t Retention::append(std::uint64_t bytes, Nanos now) {
  size_ += bytes;
  if (!limits_.any()) return 0;
  chunks_.back().size += bytes;
  chunks_.back().end = now;
  const std::uint64_t max_size = limits_.max_size.value_or(UINT64_MAX);
  const Nanos max_age = limits_.max_age.value_or(Nanos::max());
  const auto overdue = [&] { return std::max(now - chunks_.front().end, 0ns) - max_age; };

  const std::uint64_t before = size_;
  if (size_ <= max_size && overdue() <= max_age / kChunksInLimit) return 0;
  while (chunks_.size() > 1 && (size_ > max_size - max_size / kChunksInLimit || overdue() > 0ns)) {
    size_ -= chunks_.front().size;
    chunks_.pop_front();
  }
  return before - size_;
}

}  // namespace pintrace::recording
