#include "session/monitor/deadlock_check.hpp"

#include "diagnosis/waits/wait_graph.hpp"

namespace pintrace {
namespace {

std::vector<std::vector<Node>> cycles_in(const Snapshot& snapshot) {
  return WaitGraph({{&snapshot}}).find_deadlocks();
}

// An actor of the cycles that has gone on, or none if they all stand still.
Read<std::uint32_t> find_moving(ThreadReader& reader, const Snapshot& snapshot,
                                const std::vector<std::vector<Node>>& cycles) {
  constexpr int kFurtherReads = 3;
  constexpr Nanos kBetweenReads = std::chrono::milliseconds(20);
  for (int round = 0; round < kFurtherReads; ++round) {
    if (round > 0) reader.wait(kBetweenReads);
    for (const std::vector<Node>& cycle : cycles) {
      for (const Node node : cycle) {
        const Actor& actor = snapshot.actors[node.actor];
        const auto resource = snapshot.resources.find(actor.resource);
        const auto same =
            reader.is_unchanged(actor, resource != snapshot.resources.end() ? &resource->second : nullptr);
        if (!same) return Failed();
        if (!*same) return node.actor;
      }
    }
  }
  return Absent();
}

}  // namespace

bool has_cycle(const Snapshot& snapshot) { return !cycles_in(snapshot).empty(); }

bool confirm_deadlocks(ThreadReader& reader, Snapshot& snapshot) {
  constexpr int kMostRounds = 32;
  constexpr int kMostSnapshots = 3;
  for (int rounds = 0, snapshots = 1; rounds < kMostRounds; ++rounds) {
    const std::vector<std::vector<Node>> cycles = cycles_in(snapshot);
    const auto moving = cycles.empty() ? Absent() : find_moving(reader, snapshot, cycles);
    if (moving.is_absent()) return !cycles.empty();
    if (moving) {
      snapshot.actors[*moving].moving = true;
    } else if (snapshots++ < kMostSnapshots) {
      snapshot = reader.take_snapshot();
    } else {
      break;
    }
  }
  for (Actor& actor : snapshot.actors) actor.moving = true;
  snapshot.note_gap("a cycle of waits, which could not be confirmed or ruled out");
  return false;
}

}  // namespace pintrace
