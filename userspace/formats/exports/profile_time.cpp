#include "formats/exports/profile_time.hpp"

#include <algorithm>
#include <utility>

#include "base/capped_sum.hpp"

namespace pintrace {

std::optional<Nanos> ProfileTime::of(const Event& event) {
  if (is_run(event.type) && !event.sample) return rest_of_run(event);
  if (event.provisional || event.repeats_pin) return std::nullopt;
  // Any other event ends the run before it.
  if (holds_carrier(event.type) && (event.sample || event.operation == Operation::page_fault))
    note_wait(event);
  return event.weight();
}

void ProfileTime::note_wait(const Event& event) {
  // Minutes of samples. A run is announced long before.
  constexpr std::size_t kMostWaits = 16'384;
  waits_.push_back({event.os_thread.tid, event.end(), event.weight()});
  if (waits_.size() <= kMostWaits) return;
  const Wait oldest = waits_.front();
  waits_.pop_front();
  const auto found = carriers_.find(oldest.tid);
  if (found != carriers_.end() && oldest.end > found->second.open_since.value_or(Nanos::max()))
    add_capped(found->second.counted, oldest.weight);
}

std::optional<Nanos> ProfileTime::rest_of_run(const Event& event) {
  constexpr std::size_t kMostCarriers = 16'384;
  if (carriers_.size() > kMostCarriers) carriers_.clear();
  const std::uint32_t tid = event.os_thread.tid;
  Carrier& carrier = carriers_[tid];
  carrier.open_since = event.provisional ? std::optional(event.start) : std::nullopt;
  if (event.provisional) return std::nullopt;
  for (auto wait = waits_.rbegin(); wait != waits_.rend() && wait->end > event.start; ++wait) {
    if (wait->tid == tid && wait->end <= event.end())
      add_capped(carrier.counted, std::exchange(wait->weight, {}));
  }
  const Nanos covered = std::min(carrier.counted, event.duration);
  carrier.counted -= covered;
  if (carrier.counted == Nanos()) carriers_.erase(tid);
  return event.duration - covered;
}

}  // namespace pintrace
