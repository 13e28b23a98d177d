#include "analysis/gate/budget.hpp"

#include "analysis/events/coverage.hpp"
#include "analysis/gate/chance.hpp"

namespace pintrace {

std::vector<BlindSpot> CheckResult::blind_spots() const {
  std::vector<BlindSpot> spots;
  if (summary.lost > 0) spots.push_back(BlindSpot::lost);
  if (summary.missed > 0) spots.push_back(BlindSpot::missed);
  if (summary.skipped > 0) spots.push_back(BlindSpot::skipped);
  if (summary.processes == 0 && spots.empty()) spots.push_back(BlindSpot::no_process);
  if (saw_no_thread_run(summary) && spots.empty()) spots.push_back(BlindSpot::nothing_ran);
  if (summary.processes > 0 && summary.watched.empty()) spots.push_back(BlindSpot::no_events_watched);
  if (command && command->interrupted) spots.push_back(BlindSpot::interrupted);
  return spots;
}

Outcome CheckResult::outcome() const {
  if (too_many() || too_long > 0 || command_failed()) return Outcome::failed;
  return blind_spots().empty() ? Outcome::passed : Outcome::blind;
}

BudgetTally::BudgetTally(const Budget& budget, AllowList allowed) : allowed_(std::move(allowed)) {
  counts_.budget = budget;
}

bool BudgetTally::is_too_long(std::chrono::nanoseconds duration) const {
  return counts_.budget.max_duration && duration > *counts_.budget.max_duration;
}

void BudgetTally::add(const Event& event) {
  if (event.provisional || event.sample || event.repeats_pin) return;
  if (allows(event)) {
    ++counts_.allowed;
    return;
  }
  const Budget& budget = counts_.budget;
  const bool too_long = is_too_long(event.duration);
  if (budget.strict && !too_long && happens_by_chance(event, budget.threshold)) {
    ++counts_.by_chance;
    return;
  }
  const bool has_no_threshold =
      budget.strict && (event.type == EventType::pinned || is_blocking_call_on_loop(event));
  const auto threshold = is_run(event.type) ? budget.busy_threshold
                         : has_no_threshold ? std::chrono::nanoseconds()
                                            : budget.threshold;
  if (too_long) ++counts_.too_long;
  if (!too_long || event.duration >= threshold) ++counts_.counted;

  const bool as_victim = event.culprit && !allows(*event.culprit);
  const Event& charged = as_victim ? *event.culprit : event;
  const std::size_t number = sites_.number_of(charged);
  sites_.add(event, number, as_victim);
  if (number == longest_.size()) longest_.push_back(charged);
  if (charged.duration > longest_[number].duration) longest_[number] = charged;
  has_too_long_.resize(longest_.size());
  if (too_long) has_too_long_[number] = true;
}

CheckResult BudgetTally::result(const Summary& summary, const std::optional<CommandResult>& command) const {
  CheckResult result = counts_;
  for (const Site& site : sites_.by_harm()) {
    if (result.too_many() || has_too_long_[site.number])
      result.offences.push_back({site, longest_[site.number]});
  }
  result.unused_patterns = allowed_.unused();
  result.summary = summary;
  if (counts_.budget.strict) result.summary.threshold = {};  // pins had none
  result.command = command;
  return result;
}

}  // namespace pintrace
