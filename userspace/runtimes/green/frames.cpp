#include "runtimes/green/frames.hpp"

#include <algorithm>

#include "system/process/vdso.hpp"
#include "system/symbols/inlining.hpp"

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

bool runs_initializer(const Frame& frame) { return frame.function.ends_with("::run_initializers"); }

}  // namespace

std::size_t mark_frames(std::span<Frame> frames) {
  for (Frame& frame : frames) {
    if (hides_lambda(frame)) {
      frame.origin = FrameOrigin::own;
    } else if (is_runtime(frame) || frame.module == kVdsoName) {
      frame.origin = FrameOrigin::runtime;
    }
  }
  return 0;
}

std::size_t polish_frames(std::span<Frame> frames) {
  mark_frames(frames);
  std::size_t dropped = 0;
  for (std::size_t index = 0; index < frames.size() && frames[index].origin == FrameOrigin::runtime;
       ++index) {
    const Frame& frame = frames[index];
    if (!is_runtime(frame)) continue;
    if (frame.function.starts_with("green::detail::Body::") || runs_initializer(frame)) break;
    const bool inner_working = is_probe(frame) || frame.function.starts_with("green::detail::");
    dropped = inner_working ? index + 1 : index;
  }
  return dropped < frames.size() ? dropped : 0;
}

int FramePlacer::depth_of(Address frame, Address pc) {
  const auto end = std::ranges::find_if(native_.ends, [&](Address above) { return frame < above; });
  if (frame < native_.start || end == native_.ends.end()) return -1;
  const auto index = static_cast<std::size_t>(end - native_.ends.begin());
  const int innermost = std::max(named_.first_frame[index], 0);
  const int count = named_.first_frame[index + 1] - innermost;
  if (count <= 1 || pc == 0) return count > 0 ? innermost + count - 1 : -1;
  const auto now = std::span(named_.stack->frames)
                       .subspan(static_cast<std::size_t>(innermost), static_cast<std::size_t>(count));
  return innermost + static_cast<int>(innermost_still_running(now, symbolizer_.frames_at(space_, pc - 1)));
}

// Only a debug file that comes later has a use for it.
Address FramePlacer::in_module(Address pc) const {
  const Mapping* mapping = named_.stack->build_ids.empty() ? nullptr : space_.find(pc - 1);
  return mapping != nullptr ? pc - 1 - mapping->bias : 0;
}

std::vector<HeldMonitor> FramePlacer::monitors(const std::vector<OwnedMonitor>& owned) {
  std::vector<HeldMonitor> held;
  for (const OwnedMonitor& entry : owned) {
    auto known = std::ranges::find(held, entry.monitor, &HeldMonitor::address);
    if (known == held.end()) known = held.insert(known, {entry.class_name, entry.monitor, -1, entry.awaited});
    if (known->depth >= 0) continue;
    known->depth = depth_of(entry.frame, entry.pc);
    known->taken_at = in_module(entry.pc);
  }
  return held;
}

std::vector<PinningFrame> FramePlacer::scopes(const std::vector<OpenScope>& open) {
  std::vector<PinningFrame> found;
  for (const OpenScope& scope : open) {
    if (const int depth = depth_of(scope.frame, scope.pc); depth >= 0)
      found.push_back({scope.kind, depth, in_module(scope.pc)});
  }
  int called = -1;  // the outermost frame so far that is not the runtime's
  for (int depth = 0; const Frame& frame : named_.stack->frames) {
    if (frame.origin != FrameOrigin::runtime) {
      called = depth;
    } else if (called >= 0 && runs_initializer(frame)) {
      found.push_back({PinKind::initializer, std::exchange(called, -1)});
    }
    ++depth;
  }
  return found;
}

}  // namespace pintrace::green
