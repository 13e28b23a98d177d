#include <algorithm>

#include "wording/lists.hpp"

namespace pintrace {

PortView view_of(const PortDemand& demand, Nanos watched, bool has_finding) {
  using Sign = WaitingClient::Sign;
  PortView view{.address = demand.port->address,
                .waiting = demand.unaccepted,
                .unaccepted = demand.unaccepted,
                .connections = demand.port->connections,
                .answers_others = demand.answers_others};
  const auto is_certain = [](const WaitingClient& client) {
    return client.sign == Sign::unread || client.sign == Sign::unanswered;
  };
  const bool counts_all = has_finding && std::ranges::none_of(demand.clients, is_certain);
  Nanos oldest = demand.oldest_unaccepted;
  for (const WaitingClient& client : demand.clients) {
    if (!is_certain(client) && !counts_all) continue;
    ++view.waiting;
    view.gave_up += client.gave_up ? 1 : 0;
    oldest = std::max(oldest, client.age);
  }
  if (oldest > Nanos()) view.oldest = oldest + watched;
  return view;
}

std::vector<PortView> list_ports(const Listing& listing) {
  std::vector<PortView> ports;
  for (const PortDemand& demand : listing.facts().demand) {
    const bool has_finding = std::ranges::any_of(listing.judgement.findings, [&](const Finding& finding) {
      const Jam* jam = std::get_if<Jam>(&finding.detail);
      return jam != nullptr && jam->demand == &demand;
    });
    ports.push_back(view_of(demand, listing.facts().evidence->watched(), has_finding));
  }
  std::ranges::stable_sort(ports, std::greater<>(), &PortView::waiting);
  return ports;
}

}  // namespace pintrace
