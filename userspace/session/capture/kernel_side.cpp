#include "session/capture/kernel_side.hpp"

#include <fmt/core.h>

#include <array>

#include "runtimes/event_basics.hpp"
#include "system/kernel/object_names.hpp"

namespace pintrace {
namespace {

std::optional<AwaitedObject> object_of(const awaited_object& object) {
  switch (object.kind) {
    case OBJECT_FILE:
      return AwaitedObject{ObjectKind::file, path_of(object), object.fd};
    case OBJECT_PIPE:
      return AwaitedObject{ObjectKind::pipe, path_of(object), object.fd};
    case OBJECT_SOCKET:
      return AwaitedObject{ObjectKind::socket, peer_of(object), object.fd};
    case OBJECT_MAPPED_FILE:
      return AwaitedObject{ObjectKind::mapped_file, path_of(object), {}};
    default:
      return std::nullopt;
  }
}

// All of these wait on a futex, so only the caller tells them apart.
std::optional<AwaitedObject> lock_of(const Event& event) {
  for (const Frame& frame : event.stack->frames) {
    const auto calls = [&](std::string_view name) { return frame.function.find(name) != std::string::npos; };
    if (calls("__cxa_guard_acquire")) return AwaitedObject{ObjectKind::static_guard, {}, {}};
    if (calls("pthread_mutex_") || calls("pthread_rwlock_"))
      return AwaitedObject{ObjectKind::os_mutex, {}, {}};
    if (frame.origin == FrameOrigin::own) break;
  }
  return std::nullopt;
}

// The decoder or the kernel has told which descriptor it is.
std::optional<AwaitedObject> object_of_pin(const Capture& capture, const Event& pin) {
  const int fd = capture.has(CAPTURE_HAS_FD) ? capture.header.awaited_fd
                 : pin.waits_on              ? pin.waits_on->fd.value_or(-1)
                                             : -1;
  if (fd < 0) return std::nullopt;
  const auto object =
      capture.memory.read<awaited_object>(address_of_descriptor(static_cast<std::uint32_t>(fd)));
  return object ? object_of(*object) : std::nullopt;
}

}  // namespace

void read_kernel_side(const Capture& capture, Event& event) {
  if (event.type == EventType::pinned) {
    event.waits_on = object_of_pin(capture, event);
    return;
  }
  if (const auto side = capture.kernel()) {
    event.waits_on = object_of(side->object);
    if (const waker& by = side->waker; by.tid != 0 && !event.ongoing)
      event.waker = {{by.tid, text_in(by.task_name)}, thread_of(by)};
  }
  if (event.system_call == "futex" && !event.lock) event.waits_on = lock_of(event);
  if (const auto path = capture.memory.read_text(capture.opened_path()))
    event.waits_on = {ObjectKind::file, *path, {}};
}

}  // namespace pintrace
