#include "analysis/events/sites.hpp"

#include <algorithm>

#include "analysis/events/advice.hpp"
#include "base/capped_sum.hpp"
#include "base/mixed_hash.hpp"
#include "base/time.hpp"

namespace pintrace {
namespace {

// One line may call into two libraries that pin.
auto site_key(const Event& event, const Blame& blame) {
  static const Frame kNoFrame;
  const Frame& frame = blame.depth ? event.stack->frames[*blame.depth] : kNoFrame;
  const std::string_view library = blame.pinned_by ? library_of(*event.stack, blame.pinned_by->depth) : "";
  return std::tuple<EventType, std::string_view, std::string_view, std::string_view, int, std::string_view>(
      event.type, event.reason, frame.function, frame.file, frame.line, library);
}

auto harm_of(const Event& event) {
  const Pressure pressure = event.pressure.value_or(Pressure());
  const bool threads_queued = pressure.runnable.value_or(0) > 0;
  return std::tuple(!event.sample, !event.provisional, threads_queued ? pressure.all_held : Nanos(),
                    pressure.all_held, event.duration);
}

}  // namespace

std::size_t site_hash(const Event& event) {
  std::size_t hash = 0;
  std::apply([&](const auto&... part) { ((hash = mixed_hash(hash, part)), ...); },
             site_key(event, blame_of(event)));
  return hash;
}

Nanos Site::time() const { return capped_sum(capped_sum(total, sampled), victims_time); }

void add_harm(std::chrono::nanoseconds& all_held, const Event& event) {
  if (!event.pressure) return;
  add_capped(all_held, event.pressure->all_held - event.pressure->all_held_before);
  // The part that was subtracted belongs to an earlier event, which may have been filtered out or lost.
  all_held = std::max(all_held, event.pressure->all_held);
}

void SiteTable::add(const Event& event) {
  if (!event.provisional && !event.repeats_pin)
    add(event, number_of(charged_event(event)), event.culprit != nullptr);
}

std::size_t SiteTable::number_of(const Event& event, const Blame& blame) {
  const auto key = site_key(event, blame);
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  if (sites_.size() < kMostSites) {
    numbers_.emplace(key, sites_.size());
    sites_.push_back(
        {.type = event.type, .reason = event.reason, .frame = blamed_frame(event), .number = sites_.size()});
  } else if (sites_.size() == kMostSites) {
    sites_.push_back({.reason = "(further sites)", .number = kMostSites});
  }
  return sites_.back().number;
}

void SiteTable::add(const Event& event, std::size_t number, bool as_victim) {
  Site& site = sites_[number];
  if (event.sample) add_capped(site.sampled_harm, event.sample->harm);
  if (as_victim) {
    site.victims += event.sample ? 0 : 1;
    add_capped(site.victims_time, event.weight());
    // While it waited, so did its culprit, which has that time already.
    if (event.pressure) site.all_held = std::max(site.all_held, event.pressure->all_held);
    if (!site.example) site.example = event.culprit;
    return;
  }
  if (!site.example || harm_of(event) > harm_of(*site.example))
    site.example = std::make_shared<const Event>(event);
  if (event.sample) return add_capped(site.sampled, event.sample->weight);
  ++site.count;
  site.ongoing += event.ongoing ? 1 : 0;
  site.hung += has_hung(event) ? 1 : 0;
  add_capped(site.total, event.duration);
  site.longest = std::max(site.longest, event.duration);
  add_harm(site.all_held, event);
}

std::vector<Site> SiteTable::by_harm() const {
  std::vector<Site> ranked;
  ranked.reserve(sites_.size());
  for (const auto& [key, number] : numbers_) ranked.push_back(sites_[number]);
  if (sites_.size() > kMostSites) ranked.push_back(sites_.back());
  std::erase_if(ranked, [](const Site& site) { return !site.example; });
  Nanos most{};
  for (Site& site : ranked) {
    if (site.number != kMostSites) site.advice = advice_on(*site.example);
    most = std::max(most, site.time());
  }
  // On a busy scheduler, the least of waits does some harm. That must not put it ahead of a large site.
  constexpr int kLeastShare = 16;
  std::ranges::stable_sort(ranked, std::greater<>(), [&](const Site& site) {
    Nanos harm = site.all_held;
    if (site.time() >= most / kLeastShare) add_capped(harm, site.sampled_harm);
    return std::pair(harm, site.time());
  });
  return ranked;
}

}  // namespace pintrace
