// Waiters for a lock, a pool or room in a queue are owed their turn.
#include "diagnosis/findings/stillness.hpp"

namespace pintrace {

std::vector<Finding> find_stuck_lines(const Case& of, const Stillness& stillness) {
  std::vector<Finding> findings;
  for (const StillGroup& group : stillness.groups()) {
    const Purpose& purpose = group.cluster->purpose;
    // A standby waits for a file's lock as its job, but then it has no other.
    const bool is_owed =
        is_taken_in_turns(purpose.kind) ||
        (purpose.kind == WaitKind::file_lock && of.study.scene().actor(group.start).duty != Duty::main);
    if (is_owed && !purpose.is_idle() && has_room_for(findings, of.study.scene(), group))
      findings.push_back(stillness.finding_on(group, Verdict::stuck, {.owed = Jam::Owed::turn}));
  }
  return findings;
}

}  // namespace pintrace
