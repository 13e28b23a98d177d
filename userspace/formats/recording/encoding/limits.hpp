// The bounds that keep a reader's memory small, whatever a file says.
#pragma once

#include <cstddef>
#include <exception>

#include "model/event.hpp"

namespace pintrace::recording {

inline constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;
inline constexpr std::size_t kLargestBlock = 4 * kMebibyte;  // expanded
inline constexpr std::size_t kLargestStack = kMebibyte;      // a larger one is cut
inline constexpr std::size_t kHeaviestChunk = 128 * kMebibyte;
inline constexpr std::size_t kLargestDump = 64 * kMebibyte;  // compressed
inline constexpr std::size_t kLargestExpandedDump = 256 * kMebibyte;
inline constexpr std::size_t kHeaviestDump = 512 * kMebibyte;
inline constexpr std::size_t kLargestEvents = 32 * kMebibyte;  // of one list in a dump
inline constexpr std::size_t kWeightOfNode = 32;               // in a map
inline constexpr std::size_t kMostStanding = 256;              // diagnoses that each chunk repeats
inline constexpr std::size_t kMostAgents = 32;                 // of one build
inline constexpr std::size_t kLongestBuildText = 255;

// Of one process's evidence. Times are multiplied by counts of carriers, and by 100 for a percentage.
inline constexpr std::uint64_t kMostCarriers = 32'768;
inline constexpr std::chrono::nanoseconds kMostCarrierTime = std::chrono::days(365);
inline constexpr std::chrono::nanoseconds kLatestClock = std::chrono::years(100);

// A weight is about the memory that something takes once it is read. `bytes` is its size in a block.
inline std::size_t weight_of(const Stack& stack, std::size_t bytes) {
  return sizeof stack + stack.frames.size() * sizeof(Frame) + stack.build_ids.size() * sizeof(BuildId) +
         2 * bytes;
}
inline std::size_t weight_of(const Event& shape, std::size_t bytes) {
  return 2 * sizeof shape + shape.held_monitors.size() * sizeof(HeldMonitor) +
         shape.pinning_frames.size() * sizeof(PinningFrame) + bytes;
}

// Thrown when the rest of a chunk cannot be read.
class Damage : public std::exception {};

}  // namespace pintrace::recording
