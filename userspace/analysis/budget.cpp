#include "analysis/budget.hpp"

namespace pintrace {

std::vector<BlindSpot> CheckResult::blind_spots() const {
  std::vector<BlindSpot> spots;
  if (summary.lost > 0) spots.push_back(BlindSpot::lost);
  if (summary.missed > 0) spots.push_back(BlindSpot::missed);
  if (summary.skipped > 0) spots.push_back(BlindSpot::skipped);
  if (summary.processes == 0 && spots.empty()) spots.push_back(BlindSpot::no_process);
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
  if (event.provisional) return;
  if (allows(event)) {
    ++counts_.allowed;
    return;
  }
  const Budget& budget = counts_.budget;
  const bool too_long = is_too_long(event.duration);
  const auto threshold = event.type == EventType::busy ? budget.busy_threshold : budget.threshold;
  if (too_long) ++counts_.too_long;
  if (!too_long || event.duration >= threshold) ++counts_.counted;

  const std::size_t number = sites_.number_of(event);
  sites_.add(event, number);
  if (number == longest_.size()) longest_.push_back(event);
  if (event.duration > longest_[number].duration) longest_[number] = event;
}

CheckResult BudgetTally::result(const Summary& summary, const std::optional<CommandResult>& command) const {
  CheckResult result = counts_;
  for (const Site& site : sites_.by_harm()) {
    if (result.too_many() || is_too_long(site.longest))
      result.offences.push_back({site, longest_[site.number]});
  }
  result.unused_patterns = allowed_.unused();
  result.summary = summary;
  result.command = command;
  return result;
}

}  // namespace pintrace
