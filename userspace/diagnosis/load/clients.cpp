#include "diagnosis/load/clients.hpp"

#include <algorithm>
#include <unordered_map>

namespace pintrace {
namespace {

using Sign = WaitingClient::Sign;

WaitingClient client_on(const Connection& then, const Connection& now) {
  WaitingClient client{.gave_up = now.peer_has_left, .was_answered_before = now.sent > 0};
  client.sign = then.turn != Turn::ours ? Sign::unattended
                : now.unread > 0        ? Sign::unread
                : now.is_listened_to    ? Sign::on_loop
                                        : Sign::unanswered;
  client.age = then.since_received.value_or(Nanos());
  if (then.turn != Turn::ours) client.age = std::min(client.age, then.since_sent.value_or(Nanos()));
  return client;
}

PortDemand demand_on(const Port& first, const Port& last, const ProcessEvidence& process) {
  PortDemand demand{&last, first.habit};
  if (first.unaccepted > 0 && last.unaccepted > 0 && first.first_in_queue == last.first_in_queue) {
    demand.unaccepted = last.unaccepted;
    demand.oldest_unaccepted = first.oldest_unaccepted.value_or(Nanos());
  }
  std::unordered_map<std::uint64_t, const Connection*> later;
  for (const Connection& now : last.clients) later.emplace(now.id, &now);
  for (const Connection& then : first.clients) {
    const auto found = later.find(then.id);
    if (found == later.end()) continue;
    const Connection& now = *found->second;
    const bool is_owed =
        then.turn == Turn::ours || (!now.is_listened_to && !now.peer_has_left && now.sent > 0);
    if (is_owed && now.sent == then.sent && now.taken == then.taken && now.unread >= then.unread)
      demand.clients.push_back(client_on(then, now));
  }
  std::ranges::stable_sort(demand.clients, std::greater<>(), &WaitingClient::age);
  const Nanos oldest =
      std::max(demand.oldest_unaccepted, demand.clients.empty() ? Nanos() : demand.clients.front().age);
  demand.answers_others =
      last.since_sent && last.sent > 0 &&
      *last.since_sent < (oldest > Nanos() ? std::min(process.stuck_after, oldest / 2 + process.watched())
                                           : process.stuck_after);
  return demand;
}

}  // namespace

std::vector<PortDemand> find_demand(const ProcessEvidence& process) {
  std::vector<PortDemand> demands;
  if (process.snapshots.empty()) return demands;
  // With SO_REUSEPORT, several have one address.
  std::unordered_map<std::string_view, std::vector<const Port*>> later;
  const std::vector<Port>& ports = process.snapshots.back().ports;
  for (auto port = ports.rbegin(); port != ports.rend(); ++port) later[port->address].push_back(&*port);
  for (const Port& first : process.snapshots.front().ports) {
    std::vector<const Port*>& same = later[first.address];
    if (same.empty()) continue;
    demands.push_back(demand_on(first, *same.back(), process));
    same.pop_back();
  }
  return demands;
}

}  // namespace pintrace
