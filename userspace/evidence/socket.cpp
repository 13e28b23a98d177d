#include "evidence/socket.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "system/kernel/object_names.hpp"

namespace pintrace {
namespace {

// A peer may delay its ACK for 200 ms, and the way there and back takes time too.
constexpr Nanos kLatestAck = std::chrono::milliseconds(600);

bool has_shut_down(const OpenFile& file) {
  return file.phase == PHASE_FIN_WAIT1 || file.phase == PHASE_FIN_WAIT2 || file.phase == PHASE_CLOSING ||
         file.phase == PHASE_LAST_ACK;
}

// Both sides have sent within one tick, as they do whenever an answer or the next request is prompt. The
// peer's last segment tells: it has bytes if the peer spoke last, and is a bare ACK if we did.
Turn break_tie(const OpenFile& file) {
  if (file.unacknowledged > 0) return Turn::theirs;
  if (file.last_segment > 0) return Turn::ours;
  // A segment that came much later is a keepalive or a FIN, and has hidden the one that would tell.
  const std::uint32_t delay = file.since_sent - std::min(file.since_acknowledged, file.since_sent);
  return time_of_ticks(delay) > kLatestAck ? Turn::unknown : Turn::theirs;
}

}  // namespace

bool Socket::is_connection() const {
  if (is_listener() || (file_.socket_type != SOCK_STREAM && file_.socket_type != SOCK_SEQPACKET))
    return false;
  return file_.family == AF_UNIX ? file_.phase == PHASE_ESTABLISHED : file_.peer_port != 0;
}

bool Socket::is_connecting() const { return file_.phase == PHASE_SYN_SENT; }

// The handshake starts them. It counts as one acknowledged byte for the side that has opened the connection.
bool Socket::has_timers() const {
  return file_.has(FILE_TCP) && is_connection() && !is_connecting() &&
         (was_accepted_ || file_.acknowledged > 0);
}

Turn Socket::turn_on_tcp() const {
  if (was_accepted_ && file_.unread > 0 && !has_shut_down(file_)) return Turn::ours;
  if (was_accepted_ && (file_.received == 0 || has_shut_down(file_))) return Turn::theirs;
  if (file_.sent == 0) return Turn::ours;
  if (file_.received == 0) return Turn::theirs;
  if (file_.since_sent == file_.since_received) return break_tie(file_);
  return file_.since_sent < file_.since_received ? Turn::theirs : Turn::ours;
}

Turn Socket::turn() const {
  if (is_connecting()) return Turn::theirs;
  if (has_timers()) return turn_on_tcp();
  if (file_.family != AF_UNIX || !is_connection()) return Turn::unknown;
  return file_.unread > 0 ? Turn::ours : file_.unacknowledged > 0 ? Turn::theirs : Turn::unknown;
}

std::optional<Nanos> Socket::silence() const {
  if (!has_timers()) return std::nullopt;
  return least_time_of(std::min(file_.since_sent, file_.since_received));
}

std::string Socket::own_address() const {
  return address_text(
      {file_.family, file_.socket_type, file_.own, file_.own_port, file_.unix_name, file_.inode});
}

std::string Socket::peer() const {
  return peer_of({file_.family, file_.socket_type, file_.peer, file_.peer_port, file_.unix_name, file_.inode},
                 ntohs(file_.own_port));
}

Connection Socket::as_connection() const {
  Connection connection{.id = file_.inode,
                        .fd = file_.fd,
                        .turn = turn(),
                        .peer_has_left = file_.has(FILE_AT_END) || file_.phase == PHASE_CLOSE};
  if (file_.family == AF_UNIX || has_timers()) connection.unread = file_.unread;
  if (!has_timers()) return connection;
  connection.taken = file_.received - std::min<std::uint64_t>(file_.unread, file_.received);
  connection.sent = file_.sent;
  if (file_.received > 0) connection.since_received = least_time_of(file_.since_received);
  if (file_.sent > 0) connection.since_sent = least_time_of(file_.since_sent);
  return connection;
}

Descriptor Socket::as_descriptor() const {
  const bool has_clients = was_accepted_ || is_listener();
  const bool is_unix = file_.family == AF_UNIX;
  constexpr std::size_t kProtocolSize = std::string_view("unix ").size();
  return {.kind = is_listener() ? WaitKind::connection : WaitKind::socket,
          .name = !has_clients ? peer()
                  : is_unix    ? "unix clients of " + own_address().substr(kProtocolSize)
                               : fmt::format("tcp clients of port {}", ntohs(file_.own_port)),
          .inbound = has_clients || (is_unix && file_.fd == STDIN_FILENO),
          .turn = turn(),
          .traffic = has_timers() ? file_.received + file_.acknowledged : 0,
          .silence = silence(),
          .has_unread = as_connection().unread > 0,
          .is_connecting = is_connecting()};
}

}  // namespace pintrace
