#include "runtimes/python/python_waits.hpp"

#include <algorithm>

#include "bpf/runtimes/python_copy.h"
#include "system/process/copier.hpp"

namespace pintrace::python {
namespace {

constexpr auto kLibraryWaits = std::to_array<std::pair<std::string_view, WaitKind>>({
    {"sleep", WaitKind::sleep},
    {"Lock.acquire", WaitKind::lock},
    {"Semaphore.acquire", WaitKind::semaphore},
    {"Condition.wait", WaitKind::condition},
    {"Event.wait", WaitKind::condition},
    {"Barrier.wait", WaitKind::latch},
    {"Queue.get", WaitKind::queue},
    {"Queue.put", WaitKind::queue_room},
    {"Queue.join", WaitKind::thread},
    {"Future.result", WaitKind::future},
    {"Future.exception", WaitKind::future},
    {"Thread.join", WaitKind::thread},
    {"TaskGroup.__aexit__", WaitKind::thread},
    {"_shutdown", WaitKind::thread},
    {"_worker", WaitKind::queue},
    {"StreamReader._wait_for_data", WaitKind::socket},
    {"FlowControlMixin._drain_helper", WaitKind::socket},
    {"BaseSelectorEventLoop.sock_recv", WaitKind::socket},
    {"BaseSelectorEventLoop.sock_connect", WaitKind::socket},
    {"Server.serve_forever", WaitKind::connection},
});

// 0 unless it is a method that is bound to an object.
Address receiver_of(Objects& objects, Address operand) {
  constexpr Address kReceiver = 24;
  const std::string& type = objects.type_name(operand);
  return type == "method" || type.starts_with("builtin_") ? objects.memory().require(operand + kReceiver) : 0;
}

}  // namespace

LibraryWait find_library_wait(const Stack& stack) {
  LibraryWait found;
  for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
    const Frame& frame = stack.frames[depth];
    if (frame.origin != FrameOrigin::runtime) break;
    const auto* known =
        std::ranges::find(kLibraryWaits, frame.function, [](const auto& wait) { return wait.first; });
    // A pool's worker waits for work only in its own frame.
    if (known == kLibraryWaits.end() || (depth > 0 && frame.function == "_worker")) continue;
    const std::size_t dot = frame.function.find('.');
    found = {known->second, dot != std::string::npos ? frame.function.substr(0, dot) : "", depth + 1};
  }
  return found;
}

// A `with` block keeps its exit method on the frame's stack: bound to the object, or followed by it.
std::vector<Guard> read_guards(Objects& objects, const Call& call) {
  std::vector<Guard> guards;
  for (const Address operand : read_operands(objects, call)) {
    const auto guard = try_read([&] {
      const Address receiver = receiver_of(objects, operand);
      const Address object = receiver != 0 ? receiver : operand;
      const std::string& type = objects.type_name(object);
      return Guard{object, type == "_thread.lock" || type == "_thread.RLock" || type == "Lock",
                   type == "Timeout" || type == "TimerContext"};
    });
    // Some are null, and some stale.
    if (guard && (guard->is_lock || guard->is_timeout)) guards.push_back(*guard);
  }
  return guards;
}

bool is_loop_idle(const Interpreter& python, const Memory& memory, Address thread, const Read<OsWait>& wait,
                  const asyncio_layout& loop) {
  constexpr Address kClockFromDescriptor = 480;
  const python_layout& layout = python.layout;
  if (wait && wait->futex - layout.gil < PY_GIL_SIZE) return false;
  Copier reader(memory);
  const bool is_idle =
      is_python_select(&reader, &layout, python_frame_of(&reader, &layout, thread)) ||
      (wait && wait->is_epoll &&
       (!is_in_python_context(&reader, &layout, thread) ||
        (loop.round_time != 0 && memory.require<int>(loop.round_time - kClockFromDescriptor) == wait->fd)));
  // The frames of one that runs change as they are read.
  if (wait && reader.has_failed()) throw ReadError();
  return is_idle;
}

}  // namespace pintrace::python
