#include "analysis/sites.hpp"

#include <algorithm>

namespace pintrace {

std::optional<std::size_t> site_frame(const Stack& stack) {
  if (stack.frames.empty()) return std::nullopt;
  const auto own = std::ranges::find(stack.frames, FrameOrigin::application, &Frame::origin);
  return own != stack.frames.end() ? static_cast<std::size_t>(own - stack.frames.begin()) : 0;
}

void SiteTable::add(const Event& event) {
  if (event.provisional) return;
  static const Frame kNoFrame;
  const auto index = site_frame(*event.stack);
  const Frame& frame = index ? event.stack->frames[*index] : kNoFrame;
  const auto key = std::tie(event.type, event.reason, frame.function, frame.file, frame.line);
  auto found = sites_.find(key);
  if (found == sites_.end() && sites_.size() < kMostSites) {
    found = sites_.emplace(key, Site{event.type, event.reason, event.advice, frame}).first;
  }
  Site& site = found != sites_.end() ? found->second : others_;
  ++site.count;
  site.ongoing += event.ongoing ? 1 : 0;
  site.total += event.duration;
  if (event.pressure) site.all_held += event.pressure->all_held - event.pressure->all_held_before;
  site.longest = std::max(site.longest, event.duration);
}

std::vector<Site> SiteTable::by_harm() const {
  std::vector<Site> ranked;
  ranked.reserve(sites_.size() + 1);
  for (const auto& [key, site] : sites_) ranked.push_back(site);
  if (others_.count > 0) ranked.push_back(others_);
  std::ranges::stable_sort(ranked, std::greater<>(),
                           [](const Site& site) { return std::pair(site.all_held, site.total); });
  return ranked;
}

}  // namespace pintrace
