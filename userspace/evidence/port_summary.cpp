#include "evidence/port_summary.hpp"

#include <sys/socket.h>

#include <tuple>

namespace pintrace {
namespace {

// The inode settles it, so that each snapshot keeps the same ones.
constexpr auto kComesFirst = [](const auto& one, const auto& other) {
  return std::tie(one.is_urgent, one.age, other.file.inode) >
         std::tie(other.is_urgent, other.age, one.file.inode);
};

}  // namespace

void PortSummary::Foremost::add(Entry entry) {
  if (last_kept_ && !kComesFirst(entry, *last_kept_)) return;
  entries_.push_back(std::move(entry));
  if (entries_.size() >= 2 * Port::kMostClients) trim();
}

void PortSummary::Foremost::trim() {
  if (entries_.size() <= Port::kMostClients) return;
  std::ranges::nth_element(entries_, entries_.begin() + Port::kMostClients - 1, kComesFirst);
  entries_.resize(Port::kMostClients);
  last_kept_ = entries_.back();
}

std::vector<PortSummary::Foremost::Entry> PortSummary::Foremost::take() && {
  trim();
  std::ranges::sort(entries_, kComesFirst);
  return std::move(entries_);
}

void PortSummary::Tally::add_counts(const Port& more) {
  port.connections += more.connections;
  port.our_turn += more.our_turn;
  port.received += more.received;
  port.sent += more.sent;
  if (more.since_sent) port.since_sent = std::min(*more.since_sent, port.since_sent.value_or(Nanos::max()));
}

// The kernel's sign of an accepted connection is missing if its listener has a backlog of 0.
Socket PortSummary::recognize(const OpenFile& file) const {
  const bool is_on_listener = listening_ports_.contains(file.own_port) && file.phase != PHASE_SYN_SENT;
  return {file, Socket(file, false).is_connection() && (file.has(FILE_ACCEPTED) || is_on_listener)};
}

bool PortSummary::is_listened_to(const OpenFile& file) const {
  return file.has(FILE_AWAITED) || (file.has(FILE_REGISTERED) && has_run_lately_);
}

Connection PortSummary::connection_of(const OpenFile& file, bool was_accepted) const {
  Connection connection = Socket(file, was_accepted).as_connection();
  connection.is_listened_to = is_listened_to(file);
  return connection;
}

// Inodes are handed out in order, so those of one process mostly lie close together.
bool PortSummary::is_new(std::uint64_t inode) {
  std::uint64_t& word = seen_[inode / 64];
  const std::uint64_t bit = std::uint64_t{1} << (inode % 64);
  return (std::exchange(word, word | bit) & bit) == 0;
}

PortSummary::Tally& PortSummary::tally_of(const Socket& socket) {
  const OpenFile& file = socket.file();
  const auto [entry, is_first] =
      tallies_.try_emplace({file.family, file.own_port, std::to_array(file.own), file.unix_name});
  if (is_first) entry->second.port.address = socket.own_address();
  return entry->second;
}

// With SO_REUSEPORT an address has several. The one with the oldest client speaks for all.
void PortSummary::add_listener(const Socket& socket) {
  const OpenFile& file = socket.file();
  if (file.family != AF_UNIX && !file.has(FILE_TCP)) return;
  Tally& tally = tally_of(socket);
  Port& port = tally.port;
  tally.has_listener = true;
  if (file.has(FILE_TCP)) listening_ports_.insert(file.own_port);
  const auto age = file.has(FILE_TCP) ? std::optional(least_time_of(file.since_queued)) : std::nullopt;
  if (file.unaccepted > 0 && (port.unaccepted == 0 || age > port.oldest_unaccepted)) {
    port.first_in_queue = file.first_in_queue;
    port.oldest_unaccepted = age;
    port.is_listened_to = is_listened_to(file);
  } else if (port.unaccepted == 0) {
    port.is_listened_to |= is_listened_to(file);
  }
  port.unaccepted += file.unaccepted;
  port.dropped += file.dropped;
}

void PortSummary::add_client(const Socket& socket) {
  const OpenFile& file = socket.file();
  const Connection client = connection_of(file, true);
  const bool is_our_turn = client.turn == Turn::ours;
  Tally& tally = tally_of(socket);
  tally.add_counts({.connections = 1,
                    .our_turn = is_our_turn ? 1U : 0U,
                    .since_sent = file.has(FILE_RETRANSMITTING) ? std::nullopt : client.since_sent,
                    .received = file.received,
                    .sent = client.sent});
  if (is_our_turn || !client.is_listened_to)
    tally.clients.add({!client.is_listened_to, socket.silence().value_or(Nanos()), file});
}

void PortSummary::add(const Socket& socket) {
  const OpenFile& file = socket.file();
  if (!is_new(file.inode)) return;
  if (socket.is_listener()) return add_listener(socket);
  if (socket.was_accepted()) return add_client(socket);
  if (socket.is_connection() && (socket.turn() == Turn::theirs || socket.as_connection().unread > 0))
    peers_.add({false, socket.silence().value_or(Nanos()), file});
}

// A connection has the address that its client has called, which its listener need not name.
void PortSummary::move_clients_to_wildcards() {
  for (auto entry = tallies_.begin(); entry != tallies_.end();) {
    auto& [address, tally] = *entry;
    const auto wildcard = tally.has_listener || address.family == AF_UNIX
                              ? tallies_.end()
                              : tallies_.find({address.family, address.port, {}, {}});
    if (wildcard == tallies_.end() || wildcard == entry) {
      ++entry;
      continue;
    }
    wildcard->second.add_counts(tally.port);
    for (Foremost::Entry& client : std::move(tally.clients).take())
      wildcard->second.clients.add(std::move(client));
    entry = tallies_.erase(entry);
  }
}

void PortSummary::give_to(Snapshot& snapshot) && {
  move_clients_to_wildcards();
  for (auto& [address, tally] : tallies_) {
    Port& port = snapshot.ports.emplace_back(std::move(tally.port));
    for (const Foremost::Entry& client : std::move(tally.clients).take())
      port.clients.push_back(connection_of(client.file, true));
  }
  for (const Foremost::Entry& peer : std::move(peers_).take())
    snapshot.peers.emplace_back(connection_of(peer.file, false)).peer = Socket(peer.file, false).peer();
}

}  // namespace pintrace
