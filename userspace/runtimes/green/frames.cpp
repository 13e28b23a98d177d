#include "runtimes/green/frames.hpp"

#include <algorithm>

#include "system/process/vdso.hpp"

namespace pintrace::green {
namespace {

bool is_probe(const Frame& frame) { return frame.function.starts_with("pintrace_"); }

bool is_runtime(const Frame& frame) {
  return frame.function.starts_with("green::") || frame.function == "green_thread_entry" || is_probe(frame);
}

// Without debug information, a lambda that was inlined into the call that runs it has no frame of its own.
bool hides_lambda(const Frame& frame) {
  return frame.file.empty() && (frame.function.starts_with("green::detail::Body::run<") ||
                                frame.function.starts_with("std::_Function_handler<"));
}

// Returns the index of the function, among those that share a native frame, that took the monitor.
int depth_of(const OwnedMonitor& entry, const NativeStack& native, const NamedStack& named,
             const AddressSpace& space, Symbolizer& symbolizer) {
  const auto end = std::ranges::find_if(native.ends, [&](Address above) { return entry.frame < above; });
  if (entry.frame < native.start || end == native.ends.end()) return -1;
  const auto index = static_cast<std::size_t>(end - native.ends.begin());
  const int innermost = std::max(named.first_frame[index], 0);
  int depth = named.first_frame[index + 1] - 1;
  if (depth <= innermost || entry.pc == 0) return std::max(depth, -1);

  // Walk inwards for as long as the chain of inlined calls is the one that took the monitor.
  const std::vector<Frame>& now = named.stack->frames;
  const std::vector<Frame> then = symbolizer.frames_at(space, entry.pc - 1);
  for (auto taker = then.rbegin(); depth > innermost && std::next(taker) != then.rend(); ++taker, --depth) {
    const auto at = static_cast<std::size_t>(depth);
    if (taker->function != now[at].function || taker->line != now[at].line ||
        std::next(taker)->function != now[at - 1].function) {
      break;
    }
  }
  return depth;
}

}  // namespace

std::size_t mark_frames(std::span<Frame> frames) {
  for (Frame& frame : frames) {
    if (hides_lambda(frame)) {
      frame.origin = FrameOrigin::application;
    } else if (is_runtime(frame)) {
      frame.origin = FrameOrigin::runtime;
    } else if (frame.module == kVdsoName) {
      frame.origin = FrameOrigin::library;
    }
  }
  return 0;
}

std::size_t polish_frames(std::span<Frame> frames) {
  mark_frames(frames);
  std::size_t dropped = 0;
  for (std::size_t index = 0; index < frames.size() && frames[index].origin != FrameOrigin::application;
       ++index) {
    const Frame& frame = frames[index];
    if (frame.origin != FrameOrigin::runtime) continue;
    if (frame.function.starts_with("green::detail::Body::") || frame.function.ends_with("::run_initializers"))
      break;
    const bool inner_working = is_probe(frame) || frame.function.starts_with("green::detail::");
    dropped = inner_working ? index + 1 : index;
  }
  return dropped < frames.size() ? dropped : 0;
}

std::vector<HeldMonitor> place_monitors(const std::vector<OwnedMonitor>& owned, const NativeStack& native,
                                        const NamedStack& named, const AddressSpace& space,
                                        Symbolizer& symbolizer) {
  std::vector<HeldMonitor> held;
  for (const OwnedMonitor& entry : owned) {
    auto known = std::ranges::find(held, entry.monitor, &HeldMonitor::address);
    if (known == held.end()) known = held.insert(known, {entry.class_name, entry.monitor, -1});
    if (known->depth < 0) known->depth = depth_of(entry, native, named, space, symbolizer);
  }
  return held;
}

}  // namespace pintrace::green
