#include "session/kernel_side.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "runtimes/event_basics.hpp"

namespace pintrace {
namespace {

std::string text_in(std::span<const char> field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

std::string_view raw_path(const awaited_object& object) {
  return {std::data(object.path), std::min<std::size_t>(object.path_size, sizeof object.path)};
}

std::string path_of(const awaited_object& object) {
  std::string path;
  for (std::string_view rest = raw_path(object); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('\0'));
    path = fmt::format("/{}{}", part, path);
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  if (object.rooted != 0) return path.empty() ? "/" : path;
  // An unnamed pipe, an eventfd and their like are in no folder.
  if (path.rfind('/') != 0) return fmt::format("...{}", path);
  return object.kind == OBJECT_PIPE ? fmt::format("pipe:[{}]", object.inode) : path.substr(1);
}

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

std::string peer_of(const awaited_object& object) {
  if (object.family == AF_UNIX && object.path_size > 0) {
    const std::string_view path = raw_path(object);
    return path.starts_with('\0') ? fmt::format("unix @{}", path.substr(1))
                                  : fmt::format("unix {}", text_in(path));
  }
  if (object.family != AF_INET && object.family != AF_INET6) return fmt::format("socket:[{}]", object.inode);
  const std::string_view protocol = object.socket_type == SOCK_STREAM  ? "tcp"
                                    : object.socket_type == SOCK_DGRAM ? "udp"
                                                                       : "ip";
  if (object.peer_port == 0) return fmt::format("{} local port {}", protocol, object.own_port);
  std::array<char, INET6_ADDRSTRLEN> text{};
  std::string host = inet_ntop(object.family, std::data(object.peer), text.data(), text.size());
  // Java reaches IPv4 peers through IPv6 sockets.
  if (constexpr std::string_view kMapped = "::ffff:"; host.starts_with(kMapped))
    host.erase(0, kMapped.size());
  if (host.find(':') != std::string::npos) host = fmt::format("[{}]", host);
  return fmt::format("{} {}:{}", protocol, host, ntohs(object.peer_port));
}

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
