// The stacks that the charts lead to.
#pragma once

#include <unordered_map>

#include "analysis/frames/blame.hpp"
#include "model/dump.hpp"

namespace pintrace::report {

struct ThreadStack {
  std::shared_ptr<const Stack> stack;
  std::vector<HeldMonitor> held_monitors;
  Blame blame;  // without its monitor
};

// What the events have in common that look the same in a timeline.
struct SpanStack {
  std::string reason;
  ThreadStack stack;
  bool is_victim = false;
};

// Numbers each different one, up to a limit.
class SpanStacks {
 public:
  static constexpr std::size_t kMostFrames = 200'000;

  // The last quarter of the room is for events that are at least as long as any before.
  std::optional<std::size_t> number_of(const Event& event, const Blame& blame, std::size_t stack_hash);
  [[nodiscard]] std::vector<SpanStack> all() && { return std::move(stacks_); }

 private:
  std::vector<SpanStack> stacks_;
  std::unordered_map<std::size_t, std::size_t> numbers_;  // by a hash
  std::size_t frames_ = 0;
  std::chrono::nanoseconds longest_{};
};

std::size_t hash_of_frames(const Stack& stack);

// That of the thread which a step of the dump's chain is about, if the dump has it.
std::optional<ThreadStack> stack_of_step(const Dump& dump, const Step& step);

}  // namespace pintrace::report
