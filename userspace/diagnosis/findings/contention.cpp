// Work queues for a lock or a pool, and moves.
#include <algorithm>
#include <map>
#include <tuple>

#include "diagnosis/findings/lines.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

// The queue for one kind of thing, by the number of each snapshot that has it. An object's address may differ
// between them.
using Sightings = std::map<std::size_t, Line>;

std::uint64_t total_of(const Sightings& sightings) {
  std::uint64_t total = 0;
  for (const auto& [snapshot, line] : sightings) total += line.waiting;
  return total;
}

// Those that are there in most snapshots, the longest first.
std::vector<Sightings> find_lasting_queues(std::span<const Clustering> series) {
  std::map<std::pair<WaitKind, std::string>, Sightings> by_name;
  double whole = 0;
  for (std::size_t snapshot = 0; snapshot < series.size(); ++snapshot) {
    if (!series[snapshot].snapshot().is_whole()) continue;
    ++whole;
    for (Line& line : lines_in(series[snapshot])) {
      if (!is_queue(series[snapshot], line)) continue;
      const Purpose& purpose = series[snapshot].clusters()[line.clusters.front()].purpose;
      Line& longest = by_name[{purpose.kind, purpose.name}][snapshot];
      if (line.waiting > longest.waiting) longest = std::move(line);
    }
  }
  std::vector<Sightings> lasting;
  for (auto& [name, sightings] : by_name) {
    if (static_cast<double>(sightings.size()) >= threshold::kMostOfTheTime * whole &&
        (whole > 1 || total_of(sightings) >= threshold::kLongLine))
      lasting.push_back(std::move(sightings));
  }
  std::ranges::stable_sort(lasting, std::greater<>(), total_of);
  return lasting;
}

std::optional<Finding> find_contention_in(const Sightings& sightings, const Case& of) {
  std::optional<Finding> best;
  // A snapshot that has caught the holder in a wait tells the most of the cause.
  const auto worth_of = [](const Finding& finding) {
    const Cluster& last = finding.scene->cluster_of(finding.chain.back().node);
    return std::tuple(finding.chain.size() > 1 && last.place != 0, last.purpose.kind != WaitKind::carrier,
                      std::get<Jam>(finding.detail).waiting);
  };
  for (const auto& [snapshot, line] : sightings) {
    if (snapshot + 1 == of.study.series(of.process).size()) break;
    Finding finding = of.begin_finding(Verdict::contended, snapshot);
    const Node start{of.process,
                     finding.scene->clustering(of.process).clusters()[line.clusters.front()].members.front()};
    // The earliest snapshot has the most after it, so it tells best whether the queue moves.
    const ClusterMotion& progress = finding.scene->progress_of(start);
    if (!best && (!progress.moving || progress.idle)) break;
    finding.chain = follow_jam(*finding.scene, start);
    finding.detail = Jam{.waiting = line.waiting, .clusters = line.clusters};
    if (!best || worth_of(finding) > worth_of(*best)) best = std::move(finding);
  }
  if (best) conclude_jam(*best, of);
  return best;
}

}  // namespace

std::vector<Finding> find_contention(const Case& of) {
  constexpr std::size_t kMostQueues = 3;
  const std::vector<Sightings> queues = find_lasting_queues(of.study.series(of.process));
  std::vector<Finding> findings;
  for (const Sightings& sightings : queues) {
    if (auto finding = find_contention_in(sightings, of)) findings.push_back(*std::move(finding));
    if (findings.size() == kMostQueues) break;
  }
  return findings;
}

}  // namespace pintrace
