// Work waits for something other than a carrier, and none of it moves.
#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "diagnosis/findings/chains.hpp"
#include "diagnosis/findings/lines.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

struct Suspect {
  const Line* line = nullptr;
  const Cluster* cluster = nullptr;
  std::uint64_t waiting = 0;
  bool has_backlog = false;
  Node start{}, end{};
  std::uint64_t steps = 0;
};

class StuckWorkFinder {
 public:
  explicit StuckWorkFinder(const Case& of) : of_(of) {
    for (const Cluster& cluster : sorted_.clusters()) {
      if (cluster.purpose.kind == WaitKind::carrier) woken_[cluster.site] += cluster.members.size();
    }
  }

  // One finding for each place at which chains end.
  std::vector<Finding> find() {
    constexpr std::size_t kMostFindings = 8;
    for (const Line& line : lines_) add_suspects(line);
    std::ranges::stable_sort(suspects_, std::greater<>(), [](const Suspect& suspect) {
      return std::tuple(suspect.waiting + suspect.steps, suspect.steps, suspect.cluster->members.size());
    });
    std::vector<Finding> findings;
    for (const Suspect& suspect : suspects_) {
      const bool is_explained = std::ranges::any_of(findings, [&](const Finding& earlier) {
        return earlier.involved.contains(token_of(scene_, suspect.start)) ||
               earlier.involved.contains(token_of(scene_, suspect.end));
      });
      if (!is_explained) findings.push_back(finding_for(suspect));
      if (findings.size() == kMostFindings) break;
    }
    return findings;
  }

 private:
  [[nodiscard]] bool stands_still(std::uint32_t number) const {
    const ClusterMotion& progress = scene_.progress(of_.process, number);
    return !progress.moving && !progress.behind_carrier && !progress.idle;
  }

  // Of threads that poll, some are always on their way to a carrier.
  std::uint64_t count_with_woken(const Cluster& cluster) {
    return cluster.members.size() + (cluster.purpose.polls ? woken_[cluster.site] : 0);
  }

  void add_suspects(const Line& line) {
    const bool is_all_still =
        std::ranges::all_of(line.clusters, [&](std::uint32_t one) { return stands_still(one); });
    std::uint64_t all = 0;
    for (const std::uint32_t number : line.clusters) all += count_with_woken(sorted_.clusters()[number]);
    for (const std::uint32_t number : line.clusters) {
      const Cluster& cluster = sorted_.clusters()[number];
      if (!stands_still(number) || cluster.purpose.least == Purpose::kNever) continue;
      Suspect suspect{&line, &cluster,
                      is_queue(sorted_, line) ? line.waiting
                      : is_all_still          ? all
                                              : count_with_woken(cluster)};
      suspect.has_backlog = std::ranges::any_of(cluster.members, [&](std::uint32_t member) {
        return sorted_.snapshot().actors[member].work_queue != 0;
      });
      if ((suspect.waiting >= cluster.purpose.least || suspect.has_backlog) && find_chain(suspect))
        suspects_.push_back(suspect);
    }
  }

  // The longest from any of its cluster. Returns false if they are all in a deadlock, or behind one.
  bool find_chain(Suspect& suspect) const {
    const WaitGraph& graph = scene_.graph();
    std::optional<Node> start;
    for (const std::uint32_t member : suspect.cluster->members) {
      const Node node{of_.process, member};
      if (!graph.can_never_go_on(node) && (!start || graph.steps_to_end(node) > graph.steps_to_end(*start)))
        start = node;
    }
    if (!start) return false;
    suspect.start = *start;
    std::set<Node> ends;
    for (std::optional<Node> from = start; from && ends.insert(graph.end_of_chain(*from)).second;
         from = scene_.borrower_for(suspect.end)) {
      suspect.end = graph.end_of_chain(*from);
      suspect.steps += graph.steps_to_end(*from) + 1;
    }
    return true;
  }

  [[nodiscard]] Finding finding_for(const Suspect& suspect) const {
    Finding finding = of_.begin_finding(Verdict::stuck);
    finding.chain = follow_jam(scene_, suspect.start);
    finding.detail = Jam{
        .waiting = suspect.waiting, .has_backlog = suspect.has_backlog, .clusters = suspect.line->clusters};
    finding.is_settled = scene_.progress_of(suspect.start).is_compared &&
                         of_.evidence().watched() >= threshold::kTimeToJudgeSpell;
    conclude_jam(finding, of_);
    return finding;
  }

  const Case& of_;
  const Scene& scene_ = of_.study.scene();
  const Clustering& sorted_ = scene_.clustering(of_.process);
  std::vector<Line> lines_ = lines_in(sorted_);
  std::unordered_map<std::uint64_t, std::uint64_t> woken_;  // by site
  std::vector<Suspect> suspects_;
};

}  // namespace

std::vector<Finding> find_stuck_work(const Case& of) { return StuckWorkFinder(of).find(); }

}  // namespace pintrace
