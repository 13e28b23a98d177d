#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "base/time.hpp"

namespace pintrace {

struct RecordingLimits {
  std::optional<std::uint64_t> max_size;
  std::optional<Nanos> max_age;

  [[nodiscard]] bool any() const { return max_size || max_age; }
};

namespace recording {

// Decides how large chunks get, and which to drop. Dropping copies the rest, so it is done in large steps.
class Retention {
 public:
  struct Chunk {
    std::uint64_t size = 0;
    Nanos end{};
  };

  // `earlier` is what the file has already.
  Retention(const RecordingLimits& limits, std::span<const Chunk> earlier);

  [[nodiscard]] std::uint64_t file_size() const { return size_; }
  // For a chunk whose stacks have this weight.
  [[nodiscard]] std::uint64_t chunk_size(std::uint64_t stack_weight = 0) const;
  [[nodiscard]] Nanos chunk_duration() const;

  void start_chunk();
  // Adds to the newest chunk, which is always kept. Returns how many bytes must first leave the file's front.
  [[nodiscard]] std::uint64_t append(std::uint64_t bytes, Nanos now);

 private:
  RecordingLimits limits_;
  std::deque<Chunk> chunks_;
  std::uint64_t size_ = 0;
  std::uint64_t size_before_chunk_ = 0;
};

}  // namespace recording
}  // namespace pintrace
