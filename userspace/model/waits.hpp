#pragma once

#include <array>

#include "model/fields.hpp"

namespace pintrace {

// What a thread or a task waits for.
enum class WaitKind : std::uint8_t {
  monitor,
  lock,
  class_init,
  carrier,
  semaphore,
  latch,  // or a barrier
  future,
  thread,      // its end
  queue,       // something to take
  queue_room,  // to put something
  condition,
  pool,
  socket,
  file,  // or a pipe
  file_lock,
  child,       // a process's end
  connection,  // to accept
  selector,
  timer,
  sleep,
  park,
  native,
  runtime,  // the runtime itself has stopped it
  running,  // it does not wait
  unknown
};
inline constexpr std::array<std::string_view, 25> kWaitKindNames{
    "monitor",   "lock",    "class",      "carrier",   "semaphore", "latch",  "future",
    "thread",    "queue",   "queue_room", "condition", "pool",      "socket", "file",
    "file_lock", "child",   "connection", "selector",  "timer",     "sleep",  "park",
    "native",    "runtime", "running",    "unknown"};
inline const auto& names_of(WaitKind /*any*/) { return kWaitKindNames; }

// Whether one thread owns it while the others wait.
inline bool is_owned(WaitKind kind) { return kind <= WaitKind::class_init; }

// Whether threads queue for it and take turns.
inline bool is_taken_in_turns(WaitKind kind) {
  return is_owned(kind) || kind == WaitKind::semaphore || kind == WaitKind::pool ||
         kind == WaitKind::queue_room;
}

enum class Activity : std::uint8_t { mounted, runnable, unmounted, os_thread };
inline constexpr std::array<std::string_view, 4> kActivityNames{"mounted", "runnable", "unmounted",
                                                                "os_thread"};
inline const auto& names_of(Activity /*any*/) { return kActivityNames; }

}  // namespace pintrace
