// What the green runtime's own frames mean for a native stack.
#pragma once

#include <span>
#include <vector>

#include "runtimes/green/records.hpp"
#include "system/symbols/symbolizer.hpp"

namespace pintrace::green {

// A Symbolizer::Polish. It drops what lies inside the call that the application made, so that a pin has the
// same stack while it lasts as when it ends.
std::size_t polish_frames(std::span<Frame> frames);

// The same, for a thread that is blocked or busy outside the runtime. It drops nothing.
std::size_t mark_frames(std::span<Frame> frames);

// Whether an event's stack ends inside the runtime, and so is for polish_frames().
inline bool waits_in_runtime(const Event& event) {
  return !holds_carrier(event.type) || event.type == EventType::pinned || !event.causes.empty();
}

// Finds the frames of one stack that took its monitors and opened its scopes.
class FramePlacer {
 public:
  FramePlacer(const NativeStack& native, const NamedStack& named, const AddressSpace& space,
              Symbolizer& symbolizer)
      : native_(native), named_(named), space_(space), symbolizer_(symbolizer) {}

  // Each once, innermost first.
  std::vector<HeldMonitor> monitors(const std::vector<OwnedMonitor>& owned);
  // With the initializers that are running.
  std::vector<PinningFrame> scopes(const std::vector<OpenScope>& open);

 private:
  // `frame` is an address in the native frame, and `pc` one that a call from it returned to.
  int depth_of(Address frame, Address pc);
  [[nodiscard]] Address in_module(Address pc) const;

  const NativeStack& native_;
  const NamedStack& named_;
  const AddressSpace& space_;
  Symbolizer& symbolizer_;
};

}  // namespace pintrace::green
