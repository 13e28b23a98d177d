#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames/name_pattern.hpp"
#include "model/dump.hpp"

namespace pintrace {

using WallTime = std::chrono::system_clock::time_point;

struct Period {
  WallTime start = WallTime::min();
  WallTime end = WallTime::max();
};

// An event must pass every list that is not empty, by matching any of its entries.
struct EventFilter {
  std::vector<std::uint32_t> pids;
  std::vector<NamePattern> processes;
  std::vector<EventType> types;
  std::vector<Operation> operations;
  std::vector<NamePattern> frames;
  Period period;  // an event that reaches into it counts in full

  // Applies every filter but the one on frames, whose answer the caller can cache for each stack.
  [[nodiscard]] bool passes(const Event& event) const;
  [[nodiscard]] bool passes(const Stack& stack) const;
  // By its process and its time.
  // One from before the period passes, since its state may last into it.
  [[nodiscard]] bool passes(const Diagnosis& diagnosis) const;
};

}  // namespace pintrace
