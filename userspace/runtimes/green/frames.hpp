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

// Each monitor once, innermost first, with the index of the frame that took it.
std::vector<HeldMonitor> place_monitors(const std::vector<OwnedMonitor>& owned, const NativeStack& native,
                                        const NamedStack& named, const AddressSpace& space,
                                        Symbolizer& symbolizer);

}  // namespace pintrace::green
