// Pins or blocking calls occupy the carriers: all of them, so that other work starves, or a real share.
#include <algorithm>

#include "diagnosis/findings/chains.hpp"

namespace pintrace {
namespace {

// The overlooked threads wait for as long as the longest hold lasts.
HoldCause blame_longest_hold(Finding& finding, const Case& of) {
  const Event& hold = *std::ranges::max_element(of.facts().holds, {}, &Event::duration);
  blame_hold(finding, hold);
  return {.open = &hold};
}

}  // namespace

std::vector<Finding> find_held_carriers(const Case& of) {
  std::vector<Finding> findings;
  for (const Schedulers& some : of.facts().schedulers.by_state) {
    if (some.state != Verdict::starved && some.state != Verdict::held) continue;
    Finding& finding = findings.emplace_back(of.begin_finding(some.state));
    finding.schedulers = &some;
    finding.detail =
        Holding{some.missed_wake_up && !of.facts().holds.empty() ? blame_longest_hold(finding, of)
                                                                 : blame_worst_hold(finding, of)};
    involve_held_carriers(finding, of);
  }
  if (of.evidence().follows_stall && (findings.empty() || findings.front().verdict != Verdict::starved))
    findings.emplace(findings.begin(), of.begin_finding(Verdict::starved))->detail = EarlierStall();
  return findings;
}

}  // namespace pintrace
