#include "analysis/frames/hottest_stack.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/frames/blame.hpp"
#include "base/mixed_hash.hpp"

namespace pintrace {
namespace {

std::size_t place_of(const Stack& stack) {
  std::size_t hash = 0;
  for (const Frame& frame : std::span(stack.frames).subspan(own_frame_from(stack).value_or(0)))
    hash = mixed_hash(hash, frame.function);
  return hash;
}

bool have_same_lines(const Stack& left, const Stack& right) {
  return std::ranges::equal(left.frames, right.frames, [](const Frame& one, const Frame& other) {
    return one.line == other.line && one.function == other.function;
  });
}

}  // namespace

void HottestStack::add(Event sample) {
  // Samples get rarer as the run goes on, so each is weighted by the time since the previous one.
  const auto worked = sample.duration - sample.split.value_or(TimeSplit()).runqueue;
  const auto weight = worked - std::exchange(last_, worked).value_or(worked) + std::chrono::nanoseconds(1);
  const std::size_t key = place_of(*sample.stack);
  if (places_.size() == kMostPlaces && !places_.contains(key))
    places_.erase(std::ranges::min_element(places_, {}, [](const auto& entry) { return entry.second.time; }));
  Place& place = places_[key];
  if (!sample.stack->frames.empty()) place.time += weight;
  if (sample.kernel_stack && (sample.waits_on || !place.in_kernel || !place.in_kernel->waits_on))
    place.in_kernel = sample;
  // Boyer and Moore's majority vote.
  if (place.lead == 0) {
    place.sample = std::move(sample);
    place.lead = 1;
  } else {
    place.lead += have_same_lines(*place.sample.stack, *sample.stack) ? 1 : -1;
  }
}

const HottestStack::Place* HottestStack::hottest_place() const {
  const auto best =
      std::ranges::max_element(places_, {}, [](const auto& entry) { return entry.second.time; });
  return best != places_.end() ? &best->second : nullptr;
}

const Event* HottestStack::hottest() const {
  const Place* place = hottest_place();
  return place != nullptr ? &place->sample : nullptr;
}

const Event* HottestStack::in_kernel() const {
  const Place* place = hottest_place();
  return place != nullptr && place->in_kernel ? &*place->in_kernel : nullptr;
}

}  // namespace pintrace
