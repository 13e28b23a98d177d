// Which frame keeps a thread on its carrier, and which line to change.
#pragma once

#include <optional>
#include <vector>

#include "model/event.hpp"

namespace pintrace {

// A frame that keeps an event's thread from unmounting.
struct Pinner {
  PinKind kind = PinKind::monitor;
  std::size_t depth = 0;
  const HeldMonitor* monitor = nullptr;  // the event's, if the frame owns one

  [[nodiscard]] bool is_by_monitor() const { return kind <= PinKind::monitor_wait; }
};

// All that are known. An event that is no pin has none.
std::vector<Pinner> pinners_of(const Event& event);

struct Blame {
  std::optional<std::size_t> depth;  // of the frame to change; nothing if there is no stack
  std::optional<Pinner> pinned_by;
};

// Of several pinners, it takes one that other threads wait for, or else the user's own, or else the outermost
// that the user's code has called. The blame is on that frame, or on the user's call that leads to it.
Blame blame_of(const Event& event);
// The frame at its depth, or an empty one.
const Frame& blamed_frame(const Event& event);

// The innermost of the user's own frames at `from` or further out. If there is none, it is the innermost of
// all the user's, or else of a library's, or else the one at `from`.
std::optional<std::size_t> own_frame_from(const Stack& stack, std::size_t from = 0);
// The innermost frame at `from` or further out that is not the runtime's, or else the one at `from`.
std::size_t waiting_frame(const Stack& stack, std::size_t from = 0);
// The jar or shared library that a frame is in, or through which the user's code has reached it. Empty if
// there is none, or if the frame is the user's own.
std::string_view library_of(const Stack& stack, std::size_t depth);

}  // namespace pintrace
