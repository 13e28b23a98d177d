// The files and sockets that threads wait on.
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "evidence/kernel_sources.hpp"
#include "system/kernel/object_names.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

Descriptor describe_socket(const open_socket& socket) {
  // Only TCP tells whose turn it is, and whether anything flows.
  if (socket.is_tcp == 0) return {WaitKind::socket, "a socket that is not TCP", true, {}, 0, {}};
  if (socket.was_accepted != 0)
    return {WaitKind::socket,
            fmt::format("tcp clients of port {}", socket.own_port),
            true,
            {},
            socket.received + socket.acknowledged,
            {}};
  awaited_object object{};
  object.family = socket.family;
  object.socket_type = socket.socket_type;
  object.own_port = socket.own_port;
  object.peer_port = socket.peer_port;
  std::memcpy(std::data(object.peer), std::data(socket.peer), sizeof object.peer);
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  // The handshake counts as one byte.
  const bool has_sent = socket.acknowledged + socket.unacknowledged > 1;
  const auto turn = !has_sent || (socket.received > 0 && socket.since_received < socket.since_sent)
                        ? Turn::ours
                    : socket.received == 0 || socket.since_sent < socket.since_received ? Turn::theirs
                                                                                        : Turn::unknown;
  const auto silence =
      socket.acknowledged > 0
          ? std::optional(Nanos(tick.tv_nsec) * std::min(socket.since_sent, socket.since_received))
          : std::nullopt;
  return {WaitKind::socket, peer_of(object),       false, turn, socket.received + socket.acknowledged,
          silence,          socket.has_unread != 0};
}

}  // namespace

void add_descriptors(Snapshot& snapshot, Pid pid, const SocketTable& table) {
  std::unordered_map<int, bool> wanted;  // with whether the JDK or the library takes it for a socket
  for (const Actor& actor : snapshot.actors) {
    if (actor.fd >= 0 && (actor.kind == WaitKind::socket || actor.kind == WaitKind::file))
      wanted.emplace(actor.fd, actor.kind == WaitKind::socket);
  }
  std::erase_if(wanted, [&](const auto& entry) {
    std::error_code gone;
    const std::string link = proc_path(pid, fmt::format("fd/{}", entry.first));
    const std::string name = entry.second ? "socket:" : std::filesystem::read_symlink(link, gone).string();
    if (gone || name.starts_with("socket:")) return static_cast<bool>(gone);
    // Asking the file itself could hang as the thread does.
    const bool is_stream = !name.starts_with('/') || name.starts_with("/dev/") || entry.first == STDIN_FILENO;
    snapshot.descriptors[entry.first] = {WaitKind::file, name, is_stream, {}, 0, {}};
    return true;
  });
  if (wanted.empty()) return;
  const auto sockets = table.read();
  if (!sockets) return snapshot.note_gap("the sockets that threads wait on, which could not be read");
  for (const open_socket& socket : *sockets) {
    if (wanted.contains(socket.fd)) snapshot.descriptors[socket.fd] = describe_socket(socket);
  }
}

}  // namespace pintrace
