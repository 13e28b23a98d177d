#include "diagnosis/history/history.hpp"

#include <utility>

#include "diagnosis/waits/motion.hpp"

namespace pintrace {
namespace {

// Unix sockets have no clocks.
void carry_client_ages(const Port& before, Port& now, Nanos elapsed) {
  if (now.unaccepted > 0 && before.unaccepted > 0 && !now.oldest_unaccepted &&
      now.first_in_queue == before.first_in_queue)
    now.oldest_unaccepted = before.oldest_unaccepted.value_or(Nanos()) + elapsed;
  for (Connection& client : now.clients) {
    if (client.since_received || client.is_listened_to) continue;
    const auto then = std::ranges::find(before.clients, client.id, &Connection::id);
    if (then != before.clients.end() && then->turn == client.turn && then->unread == client.unread)
      client.since_received = then->since_received.value_or(Nanos()) + elapsed;
  }
}

}  // namespace

void History::learn(std::span<const Clustering> pair, Nanos stuck_after, bool is_outage) {
  const Snapshot &before = pair.front().snapshot(), &now = pair.back().snapshot();
  const Interval interval{now.time, now.time - before.time, stuck_after, is_outage};
  std::erase_if(ports_, [&](const auto& entry) {
    return std::ranges::count(now.ports, entry.first, &Port::address) == 0;
  });
  std::string_view last_address;
  for (const Port& port : now.ports) {
    const auto earlier = std::ranges::find(before.ports, port.address, &Port::address);
    const bool has_room = ports_.size() < kMostPorts || ports_.contains(port.address);
    if (earlier != before.ports.end() && has_room &&
        std::exchange(last_address, port.address) != port.address)
      ports_[port.address].learn(*earlier, port, interval);
  }
  const auto is_long = [&](const Actor& actor) {
    return actor.age > Nanos() && actor.age + interval.length >= stuck_after;
  };
  if (is_outage) return;
  std::optional<Motion> motion;
  for (const Cluster& cluster : pair.front().clusters()) {
    if (cluster.purpose.is_idle() || (sites_.size() == kMostSites && !sites_.contains(cluster.site)))
      continue;
    for (const std::uint32_t member : cluster.members) {
      if (!is_long(before.actors[member])) continue;
      if (!motion) motion = find_motion(pair);
      if (motion->has_moved[member]) sites_[cluster.site].note_end(before.actors[member].age, now.time);
    }
  }
}

void History::add_habits(Snapshot& snapshot) const {
  for (Port& port : snapshot.ports) {
    if (const auto known = ports_.find(port.address); known != ports_.end())
      port.habit = known->second.habit();
  }
  for (std::shared_ptr<const Place>& place : snapshot.places) {
    const auto known = sites_.empty() ? sites_.end() : sites_.find(site_of(*place));
    if (known == sites_.end() || known->second.value() == Nanos()) continue;
    Place usual = *place;
    usual.usual_wait = known->second.value();
    place = std::make_shared<const Place>(std::move(usual));
  }
}

void carry_ages(std::span<const Clustering> pair, Snapshot& later) {
  const Snapshot& before = pair.front().snapshot();
  const Nanos elapsed = later.time - before.time;
  const Motion motion = find_motion(pair);
  for (std::uint32_t index = 0; index < before.actors.size(); ++index) {
    const Actor& then = before.actors[index];
    const auto found = motion.has_moved[index] || then.kind == WaitKind::running
                           ? std::nullopt
                           : pair.back().find(then.key, index);
    // A sleep in a loop that serves starts anew each time, although it looks the same.
    const Purpose& purpose = pair.front().cluster_of(index).purpose;
    if (found && !(then.timed && purpose.is_idle()))
      later.actors[*found].age = std::max(later.actors[*found].age, then.age + elapsed);
  }
  for (Port& port : later.ports) {
    if (const auto earlier = std::ranges::find(before.ports, port.address, &Port::address);
        earlier != before.ports.end())
      carry_client_ages(*earlier, port, elapsed);
  }
}

}  // namespace pintrace
