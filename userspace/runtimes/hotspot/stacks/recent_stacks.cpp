#include "runtimes/hotspot/stacks/recent_stacks.hpp"

namespace pintrace::hotspot {

std::shared_ptr<const Stack> RecentStacks::name(JavaStack& java, const std::shared_ptr<const Stack>& on_top) {
  constexpr std::size_t kMostFrames = 16'384;
  // Origins may come to know better.
  constexpr std::chrono::milliseconds kKeptFor(250);
  if (const Nanos now = monotonic_now(); now >= good_until_ || frames_ > kMostFrames) {
    stacks_.clear();
    frames_ = 0;
    good_until_ = now + kKeptFor;
  }
  std::vector<std::uint64_t> key{reinterpret_cast<Address>(on_top.get()), Address{java.stack.truncated}};
  key.reserve(2 + 2 * java.found.size());
  for (const auto& [method, line] : java.found) {
    key.push_back(method != nullptr ? method->serial : 0);
    key.push_back(static_cast<std::uint64_t>(line));
  }
  Entry& entry = stacks_[std::move(key)];
  if (entry.stack) return entry.stack;

  java.name_frames();
  origins_.mark(java);
  if (on_top) {
    java.stack.frames.insert(java.stack.frames.begin(), on_top->frames.begin(), on_top->frames.end());
    java.stack.build_ids = on_top->build_ids;
  }
  frames_ += java.stack.frames.size() + 1;
  entry = {std::make_shared<const Stack>(std::move(java.stack)), on_top};
  return entry.stack;
}

}  // namespace pintrace::hotspot
