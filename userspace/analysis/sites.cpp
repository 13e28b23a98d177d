#include "analysis/sites.hpp"

#include <algorithm>

#include "analysis/advice.hpp"
#include "analysis/capped_sum.hpp"
#include "analysis/mixed_hash.hpp"

namespace pintrace {
namespace {

auto site_key(const Event& event, const Frame& blamed) {
  return std::tie(event.type, event.reason, blamed.function, blamed.file, blamed.line);
}

}  // namespace

std::optional<std::size_t> site_frame(const Stack& stack) {
  if (stack.frames.empty()) return std::nullopt;
  const auto own = std::ranges::find(stack.frames, FrameOrigin::application, &Frame::origin);
  return own != stack.frames.end() ? static_cast<std::size_t>(own - stack.frames.begin()) : 0;
}

const Frame& blamed_frame(const Stack& stack) {
  static const Frame kNoFrame;
  const auto index = site_frame(stack);
  return index ? stack.frames[*index] : kNoFrame;
}

std::size_t site_hash(const Event& event) {
  std::size_t hash = 0;
  std::apply([&](const auto&... part) { ((hash = mixed_hash(hash, part)), ...); },
             site_key(event, blamed_frame(*event.stack)));
  return hash;
}

void add_harm(std::chrono::nanoseconds& all_held, const Event& event) {
  if (!event.pressure) return;
  add_capped(all_held, event.pressure->all_held - event.pressure->all_held_before);
  // The part that was subtracted belongs to an earlier event, which may have been filtered out or lost.
  all_held = std::max(all_held, event.pressure->all_held);
}

void SiteTable::add(const Event& event) {
  if (!event.provisional) add(event, number_of(event));
}

std::size_t SiteTable::number_of(const Event& event) {
  const Frame& frame = blamed_frame(*event.stack);
  const auto key = site_key(event, frame);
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
