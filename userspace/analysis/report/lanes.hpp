// When each carrier was held, in a bounded number of spans.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/time.hpp"
#include "model/event.hpp"

namespace pintrace::report {

// One event, or several short ones that are close together.
struct Span {
  Nanos start{}, end{};  // since 1970
  Nanos held{};
  std::uint64_t count = 0;
  bool all_held = false;  // every carrier was held during some part of it
  // Of the longest event.
  bool ongoing = false;
  Nanos longest{};
  std::size_t site = 0;              // its number
  std::optional<std::size_t> stack;  // its number among the SpanStacks
  ThreadName thread;
};

struct Lane {
  std::size_t process = 0;
  OsThread carrier;  // tid 0 stands for the process's carriers past the limit
  std::vector<Span> spans;
};

// Every event has a span of its own until there are too many. From then on, neighbours that fit into one
// grain of time share a span, and the grain doubles as needed. Long events and lone ones stay exact.
class Lanes {
 public:
  static constexpr std::size_t kMostSpans = 50'000;
  static constexpr std::size_t kMostLanes = 4096;

  void add(const Event& event, std::size_t process, std::size_t site, std::optional<std::size_t> stack = {});
  // By process and tid, each with its spans in the order of their starts.
  [[nodiscard]] std::vector<Lane> sorted() &&;

 private:
  Lane& lane_of(std::size_t process, const OsThread& carrier);
  [[nodiscard]] bool fit_together(const Span& first, const Span& second) const;
  void coarsen();

  std::vector<Lane> lanes_;
  std::unordered_map<std::uint64_t, std::size_t> places_;
  std::size_t spans_ = 0;
  std::uint64_t grain_ = 0;  // in nanoseconds
};

}  // namespace pintrace::report
