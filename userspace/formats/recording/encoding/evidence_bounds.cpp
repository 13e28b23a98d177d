#include "formats/recording/encoding/evidence_bounds.hpp"

#include <map>

#include "base/time.hpp"
#include "formats/recording/encoding/field_types.hpp"
#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {
namespace {

bool is_near(Nanos time, Nanos other, Nanos most) { return time >= other - most && time <= other + most; }

// Of every time that it has, however deep.
template <class Value>
bool has_times_up_to(Nanos most, const Value& value) {
  bool fits = true;
  if constexpr (std::same_as<Value, Nanos>) {
    fits = is_near(value, {}, most);
  } else if constexpr (OptionalField<Value>) {
    fits = !value || has_times_up_to(most, *value);
  } else if constexpr (HasFields<Value>) {
    Value::fields(value,
                  [&](FieldName /*name*/, const auto& field) { fits &= has_times_up_to(most, field); });
  }
  return fits;
}

// No fewer than the judge will count.
std::uint64_t count_carriers(const ProcessEvidence& process) {
  std::map<std::uint64_t, std::uint64_t> by_pool;
  const auto note = [&](const Load& load) {
    by_pool[load.pool] = std::max<std::uint64_t>({by_pool[load.pool], load.carriers, 1});
  };
  for (const Snapshot& snapshot : process.snapshots) std::ranges::for_each(snapshot.loads, note);
  for (const SchedulerReading& reading : process.readings) note(reading.load);
  std::uint64_t total = process.held_carriers.size();
  for (const auto& [pool, count] : by_pool) total += count;
  return total;
}

// A reading's clock and its total may be as high as the machine is old. The judge takes their differences.
bool are_readings_in_order(const ProcessEvidence& process, Nanos longest) {
  std::map<std::uint64_t, Nanos> most_held;
  return std::ranges::is_sorted(process.readings, {}, &SchedulerReading::time) &&
         std::ranges::all_of(process.readings, [&](const SchedulerReading& reading) {
           Nanos& most = most_held.try_emplace(reading.load.pool, reading.held).first->second;
           most = std::max(most, reading.held);
           return is_near(reading.time, process.began, longest) && is_near(reading.held, most, longest);
         });
}

// An age may be as high as the machine is old. The judge only adds or doubles it.
bool are_ages_sound(const Snapshot& snapshot) {
  const auto fits = [](const auto& value) { return has_times_up_to(kLatestClock / 4, value); };
  return std::ranges::all_of(snapshot.actors, fits, &Actor::age) &&
         std::ranges::all_of(snapshot.peers, fits) &&
         std::ranges::all_of(snapshot.places, fits, &Place::usual_wait) &&
         std::ranges::all_of(snapshot.descriptors, [&](const auto& entry) { return fits(entry.second); }) &&
         std::ranges::all_of(snapshot.ports, [&](const Port& port) {
           return fits(port) && std::ranges::all_of(port.clients, fits);
         });
}

// A hold may be as old as the machine. The judge scales its parts, and subtracts them from its duration.
bool has_possible_times(const Event& hold) {
  const TimeSplit split = hold.split.value_or(TimeSplit());
  return hold.duration >= Nanos() &&
         std::ranges::all_of(std::array{hold.duration, split.sleep, split.runqueue},
                             [](Nanos time) { return is_near(time, {}, kLatestClock); });
}

bool can_be_judged(const ProcessEvidence& process) {
  const std::uint64_t carriers = count_carriers(process);
  if (carriers > kMostCarriers || process.open_holds.size() > kMostCarriers ||
      !is_near(process.began, {}, kLatestClock))
    return false;
  // The judge multiplies these by counts of carriers.
  const Nanos longest = kMostCarrierTime / static_cast<std::int64_t>(std::max<std::uint64_t>(carriers, 1));
  const Usage& usage = process.usage;
  const auto is_span = [&](Nanos span) { return span >= Nanos() && span <= longest; };
  const auto is_sound = [&](const Snapshot& snapshot) {
    return is_near(snapshot.time, process.began, longest) && are_ages_sound(snapshot) &&
           std::ranges::all_of(snapshot.actors,
                               [&](const Actor& actor) { return actor.place < snapshot.places.size(); });
  };
  Nanos before{};
  for (const auto& [pool, occupancy] : process.occupancy_before) {
    if (!is_span(occupancy.span) || !has_times_up_to(kMostCarrierTime, occupancy)) return false;
    before += std::chrono::abs(occupancy.capacity) + std::chrono::abs(occupancy.held);
    if (before > kMostCarrierTime) return false;
  }
  return std::ranges::all_of(std::array{usage.span, usage.paused, process.threshold, process.busy_threshold},
                             is_span) &&
         std::ranges::all_of(process.open_holds, has_possible_times) &&
         has_times_up_to(kMostCarrierTime, usage) && std::ranges::all_of(process.snapshots, is_sound) &&
         are_readings_in_order(process, longest);
}

}  // namespace

bool is_within_bounds(const Evidence& evidence) {
  return !evidence.processes.empty() && std::ranges::all_of(evidence.processes, can_be_judged);
}

}  // namespace pintrace::recording
