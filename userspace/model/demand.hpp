// The signs that somebody is kept waiting: clients, queued work, unread messages, and limits that are
// reached.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/fields.hpp"

namespace pintrace {

// Who is to send next on a connection.
enum class Turn : std::uint8_t { unknown, ours, theirs };
inline constexpr std::array<std::string_view, 3> kTurnNames{"unknown", "ours", "theirs"};
inline const auto& names_of(Turn /*any*/) { return kTurnNames; }

// A stream socket that the process has accepted or opened.
struct Connection {
  std::uint64_t id = 0;  // the same in every snapshot
  std::int32_t fd = -1;
  std::string peer{};  // of one that the process has opened, as in "tcp 10.0.0.7:5432"
  Turn turn = Turn::unknown;
  bool is_listened_to = false;  // a thread or an event loop would notice new bytes
  bool peer_has_left = false;
  std::uint64_t unread = 0;
  // These two count up. A unix socket has neither.
  std::uint64_t taken = 0, sent = 0;
  // Since the last byte in each direction. A unix socket has neither.
  std::optional<std::chrono::nanoseconds> since_received{}, since_sent{};

  static void fields(auto& self, auto visit) {
    visit({1, "id"}, self.id);
    visit({2, "fd"}, self.fd);
    visit({3, "peer"}, self.peer);
    visit({4, "turn"}, self.turn);
    visit({5, "is_listened_to"}, self.is_listened_to);
    visit({6, "peer_has_left"}, self.peer_has_left);
    visit({7, "unread"}, self.unread);
    visit({8, "taken"}, self.taken);
    visit({9, "sent"}, self.sent);
    visit({10, "since_received_ns"}, self.since_received);
    visit({11, "since_sent_ns"}, self.since_sent);
  }
};

// What a trace has learned of a port.
struct PortHabit {
  std::chrono::nanoseconds usual_wait{};  // it has answered clients after this long, several times
  bool answers_promptly = false;          // it has often answered, and seldom left a client waiting
  // For this long, clients have gone on sending as usual, and have got next to nothing back.
  std::chrono::nanoseconds mute_for{};

  static void fields(auto& self, auto visit) {
    visit({1, "usual_wait_ns"}, self.usual_wait);
    visit({2, "answers_promptly"}, self.answers_promptly);
    visit({3, "mute_for_ns"}, self.mute_for);
  }
};

// A listening socket, with the connections that were accepted from it.
struct Port {
  static constexpr std::size_t kMostClients = 1024;

  std::string address{};  // as in "tcp 0.0.0.0:8080" or "unix /run/app.sock"
  bool is_listened_to = false;
  std::uint32_t unaccepted = 0;
  std::uint64_t first_in_queue = 0;  // stands for the oldest of those, in every snapshot
  std::optional<std::chrono::nanoseconds> oldest_unaccepted{};
  std::uint64_t dropped = 0;  // counts up, while the queue is full

  std::uint32_t connections = 0;
  std::uint32_t our_turn = 0;                            // of those
  std::optional<std::chrono::nanoseconds> since_sent{};  // on any of them
  std::uint64_t received = 0, sent = 0;                  // summed over them
  // Those on which it is our turn, or that nobody listens to. Of too many, the oldest, and first those that
  // nobody listens to.
  std::vector<Connection> clients{};
  PortHabit habit{};

  static void fields(auto& self, auto visit) {
    visit({1, "address"}, self.address);
    visit({2, "is_listened_to"}, self.is_listened_to);
    visit({3, "unaccepted"}, self.unaccepted);
    visit({4, "first_in_queue"}, self.first_in_queue);
    visit({5, "oldest_unaccepted_ns"}, self.oldest_unaccepted);
    visit({6, "dropped"}, self.dropped);
    visit({7, "connections"}, self.connections);
    visit({8, "our_turn"}, self.our_turn);
    visit({9, "since_sent_ns"}, self.since_sent);
    visit({10, "received"}, self.received);
    visit({11, "sent"}, self.sent);
    visit({12, "clients"}, self.clients);
    visit({13, "habit"}, self.habit);
  }
};

// An executor or a scheduler of timers.
struct WorkQueue {
  std::string name{};                                 // its class, as in "ThreadPoolExecutor"
  std::uint64_t backlog = 0;                          // tasks that could start now
  std::optional<std::uint64_t> completed{};           // counts up
  std::optional<std::chrono::nanoseconds> overdue{};  // for how long its first timer has been due

  static void fields(auto& self, auto visit) {
    visit({1, "name"}, self.name);
    visit({2, "backlog"}, self.backlog);
    visit({3, "completed"}, self.completed);
    visit({4, "overdue_ns"}, self.overdue);
  }
};

enum class LimitKind : std::uint8_t { descriptors, connections, memory, pids };
inline constexpr std::array<std::string_view, 4> kLimitKindNames{"descriptors", "connections", "memory",
                                                                 "pids"};
inline const auto& names_of(LimitKind /*any*/) { return kLimitKindNames; }

// A limit that the process has reached.
struct Limit {
  LimitKind kind = LimitKind::descriptors;
  std::string name{};  // of the setting, as in "ulimit -n", "maxConnections" or "memory.high"
  std::uint64_t most = 0;
  std::uint32_t stalled = 0;  // threads that the kernel holds back for it

  static void fields(auto& self, auto visit) {
    visit({1, "kind"}, self.kind);
    visit({2, "name"}, self.name);
    visit({3, "most"}, self.most);
    visit({4, "stalled"}, self.stalled);
  }
};

}  // namespace pintrace
