#include "diagnosis/findings/stillness.hpp"

#include <algorithm>
#include <tuple>

#include "diagnosis/findings/chains.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

bool is_wait(WaitKind kind) {
  return kind != WaitKind::running && kind != WaitKind::carrier && kind != WaitKind::runtime &&
         kind != WaitKind::unknown;
}

}  // namespace

Stillness::Stillness(const Case& of) : of_(of) {
  const std::vector<Cluster>& clusters = scene_.clustering(of.process).clusters();
  line_of_cluster_.resize(clusters.size());
  for (const Line& line : lines_) {
    Nanos least = Nanos::max();
    for (const std::uint32_t number : line.clusters) {
      line_of_cluster_[number] = &line;
      // One that joins another does nothing of its own.
      if (scene_.progress(of.process, number).idle || clusters[number].purpose.kind == WaitKind::thread)
        continue;
      for (const std::uint32_t member : clusters[number].members) {
        const Node node{of.process, member};
        least = std::min(least, scene_.has_moved(node) ? Nanos() : age_of(node));
      }
    }
    least_ages_.emplace_back(least, &line);
  }
  std::ranges::stable_sort(least_ages_, {}, &std::pair<Nanos, const Line*>::first);

  for (std::uint32_t number = 0; number < clusters.size(); ++number)
    add_group(number, line_of_cluster_[number]);
  // Those who wait alike at one line count together, whoever has called them.
  std::map<const Line*, std::uint64_t> by_line;
  for (const StillGroup& group : groups_) by_line[group.line] += group.members.size();
  for (StillGroup& group : groups_) {
    group.waiting = group.line != nullptr ? by_line[group.line] : group.members.size();
    follow_chain(group);
    group.still_for = time_still(group);
  }
  std::ranges::stable_sort(groups_, std::greater<>(), [](const StillGroup& group) {
    return std::tuple(group.waiting + group.steps, group.steps, group.members.size());
  });
}

void Stillness::add_group(std::uint32_t number, const Line* line) {
  const Cluster& cluster = scene_.clustering(of_.process).clusters()[number];
  const ClusterMotion& motion = scene_.progress(of_.process, number);
  const Purpose& purpose = cluster.purpose;
  const bool follows_idle_thread = motion.idle && !purpose.is_idle();
  if (!is_wait(purpose.kind) || purpose.use == Purpose::Use::idle_by_kind || follows_idle_thread ||
      motion.behind_carrier ||
      (motion.moving && is_taken_in_turns(purpose.kind) &&
       (cluster.resource != 0 || !is_owned(purpose.kind))))
    return;
  StillGroup group{.cluster = &cluster, .line = line, .is_whole = !motion.moving};
  for (const std::uint32_t member : cluster.members) {
    const Node node{of_.process, member};
    // Those who time out in a line that does not move are replaced by others.
    const bool is_still = !motion.moving || (!scene_.has_moved(node) && !scene_.awaits_progress(node));
    if (is_still && !scene_.graph().can_never_go_on(node)) group.members.push_back(node);
  }
  if (!group.members.empty() && motion.is_still_there) groups_.push_back(std::move(group));
}

void Stillness::follow_chain(StillGroup& group) const {
  const WaitGraph& graph = scene_.graph();
  group.start = *std::ranges::max_element(
      group.members, {}, [&](Node node) { return std::pair(graph.steps_to_end(node), age_of(node)); });
  std::set<Node> ends;
  for (std::optional<Node> from = group.start; from && ends.insert(graph.end_of_chain(*from)).second;
       from = scene_.borrower_for(group.end).node) {
    group.end = graph.end_of_chain(*from);
    group.steps += graph.steps_to_end(*from) + 1;
  }
}

Nanos Stillness::age_of(Node node) const {
  return scene_.age_of(node) + of_.all_facts[node.process].evidence->watched();
}

Nanos Stillness::quiet_for(const Line* except) const {
  const auto least =
      std::ranges::find_if(least_ages_, [&](const auto& entry) { return entry.second != except; });
  return least != least_ages_.end() ? least->first : Nanos::max();
}

// A waiter may be old in a line that moves slowly. What counts is for how long the holder has been in its
// wait. Where the holders are not on record, any work that is not idle may be one.
Nanos Stillness::time_still(const StillGroup& group) const {
  const Node end = scene_.graph().end_of_chain(group.start);
  const Nanos watched = of_.evidence().watched();
  if (!is_taken_in_turns(scene_.cluster_of(end).purpose.kind) || scene_.graph().blocker_of(end))
    return age_of(end);
  if (end.process != of_.process) return watched;
  const Borrower borrower = scene_.borrower_for(end);
  const Nanos of_holders =
      borrower.least_age ? *borrower.least_age + watched
                         : quiet_for(line_of_cluster_[scene_.clustering(of_.process).number_of(end.actor)]);
  return std::max(watched, std::min(age_of(end), of_holders));
}

Finding Stillness::finding_on(const StillGroup& group, Verdict verdict, Jam jam) const {
  Finding finding = of_.begin_finding(verdict);
  finding.chain = follow_jam(scene_, group.start);
  jam.waiting = group.waiting;
  jam.still_for = group.still_for;
  jam.clusters = group.line != nullptr
                     ? group.line->clusters
                     : std::vector{scene_.clustering(of_.process).number_of(group.start.actor)};
  finding.detail = std::move(jam);
  conclude_jam(finding, of_);
  const Nanos usual = scene_.snapshot(of_.process).places[group.cluster->place]->usual_wait;
  const bool is_proven = std::get<Jam>(finding.detail).end == Jam::End::ended_holder;
  finding.is_settled =
      scene_.progress_of(group.start).is_compared &&
      (is_proven || group.still_for >= std::max(of_.evidence().stuck_after, threshold::kTimesUsual * usual));
  return finding;
}

bool has_room_for(const std::vector<Finding>& findings, const Scene& scene, const StillGroup& group) {
  constexpr std::size_t kMostFindings = 8;
  return findings.size() < kMostFindings &&
         std::ranges::none_of(
             findings,
             [&](const Finding& earlier) {
               return earlier.involved.contains(token_of(scene, group.start)) ||
                      (earlier.is_settled && earlier.involved.contains(token_of(scene, group.end)));
             });
}

}  // namespace pintrace
