// The lists of a dump: where the threads of one process stand in one scene.
#pragma once

#include <optional>

#include "diagnosis/diagnose.hpp"

namespace pintrace {

struct Listing {
  const Judgement& judgement;
  const Scene& scene;
  std::uint32_t process = 0;

  [[nodiscard]] const Snapshot& snapshot() const { return scene.snapshot(process); }
  [[nodiscard]] const ProcessFacts& facts() const { return judgement.facts[process]; }
};

// Adds `free_carriers`, `waits` and `holders`. Returns the owners that the waits lead to, in order.
std::vector<std::uint32_t> list_waits(const Listing& listing, Dump& dump);
// Each of `owners` is among the first threads of its group.
std::vector<Group> list_groups(const Listing& listing, const std::vector<std::uint32_t>& owners);

// Since the last byte on any connection that the cluster waits on.
std::optional<Nanos> silence_of(const Snapshot& snapshot, const Cluster& cluster);

// Healthy connections can look as if they waited. They count only on a port that has a finding.
PortView view_of(const PortDemand& demand, Nanos watched, bool has_finding);
// Those with the most clients waiting come first.
std::vector<PortView> list_ports(const Listing& listing);

}  // namespace pintrace
