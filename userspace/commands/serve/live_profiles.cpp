#include "commands/serve/live_profiles.hpp"

#include <fmt/core.h>

#include <utility>

namespace pintrace {

LiveProfiles::LiveProfiles(Nanos now) : older_(start_window(now)), newer_(start_window(now)) {}

std::shared_ptr<LiveProfiles::Window> LiveProfiles::start_window(Nanos now) {
  std::erase_if(windows_, [](const auto& window) { return window.expired(); });
  auto window = std::make_shared<Window>();
  window->start = now;
  window->lost_before = so_far_.lost;
  windows_.push_back(window);
  return window;
}

void LiveProfiles::add(const Event& event) {
  const std::optional<Nanos> time = time_.of(event);
  if (!time) return;
  for (const auto& kept : windows_) {
    if (const auto window = kept.lock()) window->profile.add(event, *time);
  }
}

void LiveProfiles::update(const Status& status, Nanos now) {
  so_far_ = status.so_far;
  if (now - newer_->start >= kPeriod) older_ = std::exchange(newer_, start_window(now));
}

std::shared_ptr<const LiveProfiles::Window> LiveProfiles::open(Nanos now) {
  constexpr std::size_t kOwn = 2;
  auto window = start_window(now);
  return windows_.size() <= kOwn + kMostRequested ? window : nullptr;
}

std::string LiveProfiles::encode(const Window& window, Nanos now) const {
  return window.profile.encode(window.time, now - window.start,
                               fmt::format("Threshold {}; {} lost.", format_setting(so_far_.threshold),
                                           so_far_.lost - window.lost_before));
}

}  // namespace pintrace
