#include "analysis/sites.hpp"

#include <algorithm>

#include "analysis/advice.hpp"
#include "analysis/capped_sum.hpp"

namespace pintrace {

std::optional<std::size_t> site_frame(const Stack& stack) {
  if (stack.frames.empty()) return std::nullopt;
  const auto own = std::ranges::find(stack.frames, FrameOrigin::application, &Frame::origin);
  return own != stack.frames.end() ? static_cast<std::size_t>(own - stack.frames.begin()) : 0;
}

void add_harm(std::chrono::nanoseconds& all_held, const Event& event) {
  if (!event.pressure) return;
  add_capped(all_held, event.pressure->all_held - event.pressure->all_held_before);
  // The earlier event that had the rest may have been filtered out, or lost.
  all_held = std::max(all_held, event.pressure->all_held);
}

void SiteTable::add(const Event& event) {
  if (!event.provisional) add(event, number_of(event));
}

std::size_t SiteTable::number_of(const Event& event) {
  static const Frame kNoFrame;
  const auto index = site_frame(*event.stack);
  const Frame& frame = index ? event.stack->frames[*index] : kNoFrame;
  const auto key = std::tie(event.type, event.reason, frame.function, frame.file, frame.line);
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  if (sites_.size() < kMostSites) {
    numbers_.emplace(key, sites_.size());
    sites_.push_back({.type = event.type,
                      .reason = event.reason,
                      .advice = advice_on(event),
                      .frame = frame,
                      .number = sites_.size()});
  } else if (sites_.size() == kMostSites) {
    sites_.push_back({.reason = "(further sites)", .advice = {}, .frame = {}, .number = kMostSites});
  }
  return sites_.back().number;
}

void SiteTable::add(const Event& event, std::size_t number) {
  Site& site = sites_[number];
  ++site.count;
  site.ongoing += event.ongoing ? 1 : 0;
  add_capped(site.total, event.duration);
  site.longest = std::max(site.longest, event.duration);
  add_harm(site.all_held, event);
}

std::vector<Site> SiteTable::by_harm() const {
  std::vector<Site> ranked;
  ranked.reserve(sites_.size());
  for (const auto& [key, number] : numbers_) ranked.push_back(sites_[number]);
  if (sites_.size() > kMostSites) ranked.push_back(sites_.back());
  std::ranges::stable_sort(ranked, std::greater<>(),
                           [](const Site& site) { return std::pair(site.all_held, site.total); });
  return ranked;
}

}  // namespace pintrace
