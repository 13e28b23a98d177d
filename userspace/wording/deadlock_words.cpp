#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "wording/phrases.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

std::string name_ring(const Telling& telling) {
  const std::vector<Link>& chain = telling.finding.chain;
  if (chain.size() == 1) return telling.summary_of_owners();
  const std::string first = telling.name(chain[0].node), second = telling.name(chain[1].node);
  return chain.size() == 2
             ? fmt::format("{} and {} wait for each other", first, second)
             : fmt::format("{}, {} and {} more wait for each other", first, second, chain.size() - 2);
}

// The last carrier to be held closed the cycle.
std::string since(const std::vector<Event>& holds) {
  const auto last = std::ranges::min_element(holds, {}, &Event::duration);
  if (last == holds.end()) return {};
  return fmt::format(", held for {}{}", last->duration_is_lower_bound ? "at least " : "",
                     format_duration(last->duration));
}

}  // namespace

std::string tell(const Deadlock& deadlock, Telling& telling) {
  const Finding& finding = telling.finding;
  telling.view.chain = telling.steps_of_owners();
  telling.view.because.push_back(fmt::format("The waits of {} form a cycle, and no timeout can break it.",
                                             counted(deadlock.members.size(), "thread")));
  if (finding.schedulers == nullptr)
    return fmt::format("Deadlock: {}; change {}.", name_ring(telling), telling.line());

  const Node last = finding.chain.back().node;
  telling.view.because.push_back(
      fmt::format("Every {} that could run {} is taken by a thread that cannot go on.",
                  carrier_noun(finding.schedulers->kind), telling.name(last)));
  if (telling.scene.actor(last).is_task)
    return fmt::format("Deadlock: {}; change {}.", telling.summary_of_owners(), telling.line());
  const std::uint32_t count = finding.schedulers->carriers;
  return fmt::format("{} {} deadlocked{}: {}; change {}{}.", telling.carriers(count),
                     count == 1 ? "is" : "are", since(telling.facts.holds), telling.summary_of_owners(),
                     telling.line(), deadlock.blames_holder ? ", where it left its carrier" : "");
}

}  // namespace pintrace
