// Messages pile up on a connection that the process has opened, and nobody reads them.
#include <algorithm>

#include "diagnosis/findings/stillness.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

const Connection* find_pile(const ProcessEvidence& evidence) {
  if (evidence.snapshots.empty()) return nullptr;
  const std::vector<Connection>& later = evidence.snapshots.back().peers;
  const Connection* largest = nullptr;
  for (const Connection& then : evidence.snapshots.front().peers) {
    const auto now = then.unread > 0 && !then.is_listened_to
                         ? std::ranges::find(later, then.id, &Connection::id)
                         : later.end();
    if (now == later.end() || now->is_listened_to || now->peer_has_left || now->taken != then.taken ||
        now->unread < then.unread)
      continue;
    const bool still_arrives = now->since_received && *now->since_received < evidence.stuck_after;
    const bool piles_up = now->unread > then.unread || now->unread >= threshold::kFullWindow ||
                          (now->unread >= threshold::kUnreadPile && still_arrives);
    if (piles_up && (largest == nullptr || now->unread > largest->unread)) largest = &*now;
  }
  return largest;
}

}  // namespace

// The kernel does not record who read a socket last. Its reader is the program's likeliest still thread.
std::vector<Finding> find_unread_messages(const Case& of, const Stillness& stillness) {
  const Connection* pile = find_pile(of.evidence());
  if (pile == nullptr) return {};
  const Scene& scene = of.study.scene();
  const auto likelihood_of = [&](const StillGroup& group) {
    const Purpose& purpose = group.cluster->purpose;
    if (!purpose.is_idle()) return 2;
    return has_own_code(scene.stack_of(group.start)) && !scene.actor(group.start).timed &&
                   purpose.kind != WaitKind::socket && purpose.kind != WaitKind::sleep &&
                   purpose.use != Purpose::Use::keeps_alive
               ? 1
               : 0;
  };
  const auto likeliest = std::ranges::max_element(stillness.groups(), {}, likelihood_of);
  if (likeliest == stillness.groups().end() || likelihood_of(*likeliest) == 0) return {};
  StillGroup reader = *likeliest;
  reader.still_for = std::max(std::min(reader.still_for, stillness.quiet_for()), of.evidence().watched());
  Finding finding = stillness.finding_on(reader, Verdict::stuck, {.owed = Jam::Owed::messages, .pile = pile});
  finding.chain.front().inferred = true;
  return {std::move(finding)};
}

}  // namespace pintrace
