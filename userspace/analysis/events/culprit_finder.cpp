#include "analysis/events/culprit_finder.hpp"

namespace pintrace {
namespace {

bool may_be_related(const Event& event) {
  return !holds_carrier(event.type) || RecentEvents::only_waits(event) ||
         (event.ongoing && event.operation == Operation::monitor_enter);
}

}  // namespace

bool relate(Event& event, const RecentEvents& recent) {
  if (!may_be_related(event)) return true;
  event.in_lock_cycle = recent.is_in_lock_cycle(event);
  if (!event.in_lock_cycle && RecentEvents::only_waits(event)) event.culprit = recent.culprit_of(event);
  if (holds_carrier(event.type)) return event.culprit || event.in_lock_cycle || event.sample;
  event.repeats_pin = event.on_carrier && recent.has_pin_of(event);
  return event.repeats_pin || event.sample;
}

void CulpritFinder::write(const Event& event) {
  recent_.add(event);
  if (waiting_.empty() && !may_be_related(event)) return Relay::write(event);
  Waiting& added = waiting_.emplace_back(Waiting{event});
  added.is_settled = relate(added.event, recent_);
  release(/*all=*/false);
}

void CulpritFinder::release(bool all) {
  using namespace std::chrono_literals;
  constexpr auto kLongestWait = 100ms;
  constexpr int kMostUpdates = 2;
  // Half of the ring, so that what came before it is still there.
  constexpr std::size_t kMostWaiting = RecentEvents::kMostEnded / 2;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Waiting& first = waiting_.front();
    const bool is_due = all || first.updates >= kMostUpdates || waiting_.size() > kMostWaiting ||
                        std::max(waiting_.back().event.end(), 0ns) - kLongestWait > first.event.end();
    if (!first.is_settled && !is_due) return;
    if (!first.is_settled) relate(first.event, recent_);
    Relay::write(first.event);
  }
}

void CulpritFinder::diagnose(const Dump& dump) {
  release(/*all=*/true);
  Relay::diagnose(dump);
}

void CulpritFinder::update(const Status& status) {
  for (Waiting& one : waiting_) ++one.updates;
  release(/*all=*/false);
  Relay::update(status);
}

void CulpritFinder::finish(const Summary& summary) {
  release(/*all=*/true);
  Relay::finish(summary);
}

}  // namespace pintrace
