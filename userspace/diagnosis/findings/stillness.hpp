// What the findings about work that does not move have in common: for how long it has stood still.
#pragma once

#include <optional>
#include <vector>

#include "diagnosis/findings/case.hpp"
#include "diagnosis/findings/lines.hpp"

namespace pintrace {

// The actors of one cluster that have not moved, and that wait for nothing which has.
struct StillGroup {
  const Cluster* cluster = nullptr;
  const Line* line = nullptr;  // null if it is idle
  std::vector<Node> members{};
  bool is_whole = false;  // none of its cluster has moved
  Node start{};           // the one with the longest chain, and of those the oldest wait
  Node end{};             // of that chain
  std::uint64_t steps = 0;
  std::uint64_t waiting = 0;  // with those of its line
  Nanos still_for{};          // at least
};

class Stillness {
 public:
  explicit Stillness(const Case& of);
  Stillness(const Stillness&) = delete;
  Stillness& operator=(const Stillness&) = delete;

  // Idle ones too, unless that is by their kind. Those that explain the most come first.
  [[nodiscard]] const std::vector<StillGroup>& groups() const { return groups_; }
  // At least, up to the last snapshot, for an actor that has not moved.
  [[nodiscard]] Nanos age_of(Node node) const;
  // For how long no work has got anywhere: the least age of all that is not idle, but for one line.
  [[nodiscard]] Nanos quiet_for(const Line* except = nullptr) const;

  // A finding about a group, with its chain, its line and its advice. It is settled if the group has stood
  // still for long enough.
  [[nodiscard]] Finding finding_on(const StillGroup& group, Verdict verdict, Jam jam) const;

 private:
  void add_group(std::uint32_t number, const Line* line);
  void follow_chain(StillGroup& group) const;
  [[nodiscard]] Nanos time_still(const StillGroup& group) const;

  Case of_;
  const Scene& scene_ = of_.study.scene();
  std::vector<Line> lines_ = lines_in(scene_.clustering(of_.process));
  std::vector<const Line*> line_of_cluster_;
  std::vector<StillGroup> groups_;
  // The least age in each line, the two least first, since quiet_for() leaves out at most one.
  std::vector<std::pair<Nanos, const Line*>> least_ages_;
};

// False if an earlier finding is about the same waits, or there are enough.
bool has_room_for(const std::vector<Finding>& findings, const Scene& scene, const StillGroup& group);

// One file each.
std::vector<Finding> find_waiting_clients(const Case& of, const Stillness& stillness);
std::vector<Finding> find_stuck_lines(const Case& of, const Stillness& stillness);
std::vector<Finding> find_queued_work(const Case& of, const Stillness& stillness);
std::vector<Finding> find_unread_messages(const Case& of, const Stillness& stillness);
std::vector<Finding> find_stopped_jobs(const Case& of, const Stillness& stillness);

}  // namespace pintrace
