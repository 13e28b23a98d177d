#include "analysis/events/recent_events.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/events/sites.hpp"
#include "base/capped_sum.hpp"
#include "base/time.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

// A sample speaks for its site's other waits, which went unseen, for this long.
constexpr Nanos kLifeOfSample = 250ms;

const std::optional<ThreadName>& owner_awaited_by(const Event& wait) {
  return wait.monitor ? wait.monitor->owner : wait.lock ? wait.lock->owner : wait.initializer;
}

bool holds_same_monitor(const Event& hold, const Event& wait) {
  return wait.monitor && std::ranges::any_of(hold.held_monitors, [&](const HeldMonitor& held) {
           return held.address == wait.monitor->address && held.class_name == wait.monitor->class_name;
         });
}

// An object may have moved between the two captures, so its owner counts as well as its address.
bool is_in_the_way(const Event& hold, const Event& wait) {
  if (hold.pid != wait.pid || hold.thread.id == wait.thread.id || !holds_carrier(hold.type)) return false;
  if (holds_same_monitor(hold, wait)) return true;
  const auto& owner = owner_awaited_by(wait);
  if (!owner || owner->id != hold.thread.id) return false;
  return !wait.monitor || is_run(hold.type) ||
         std::ranges::count(hold.held_monitors, wait.monitor->class_name, &HeldMonitor::class_name) != 0;
}

// A recording may have any times.
Nanos overlap_of(const Event& hold, const Event& wait) {
  const Nanos end = hold.ongoing ? wait.end() : std::min(hold.end(), wait.end());
  return std::max(capped_sum(end, -std::max(hold.start, wait.start)), Nanos());
}

}  // namespace

void RecentEvents::add(const Event& event) {
  if (event.ongoing) {
    // Those that never ended stay, since their victims end with them. The oldest make room.
    if (open_.size() == kMostOpen) open_.erase(open_.begin());
    open_.insert_or_assign(event.id, event);
    return;
  }
  open_.erase(event.id);
  if (!holds_carrier(event.type)) return;
  if (ended_.size() < kMostEnded) ended_.emplace_back();
  ended_[count_++ % kMostEnded] = event;
}

template <class Visit>
void RecentEvents::for_each(Visit visit) const {
  for (const auto& [id, event] : open_) visit(event);
  for (std::size_t age = 1; age <= ended_.size() && visit(ended_[(count_ - age) % kMostEnded]);) ++age;
}

bool RecentEvents::only_waits(const Event& event) {
  const bool has_owner = event.operation == Operation::monitor_enter ||
                         event.operation == Operation::class_init ||
                         (event.type == EventType::blocked && event.lock);
  return has_owner && !is_run(event.type) && std::ranges::none_of(event.held_monitors, &HeldMonitor::awaited);
}

std::shared_ptr<const Event> RecentEvents::culprit_of(const Event& victim) const {
  const Event* longest = nullptr;
  const Event* sampled = nullptr;
  Nanos most{}, explained{}, known_since = victim.start;
  for_each([&](const Event& hold) {
    if (!hold.ongoing) known_since = std::max(hold.end(), victim.start);
    if (!hold.ongoing && hold.end() < victim.start - kLifeOfSample) return false;
    if (is_in_the_way(hold, victim) && !only_waits(hold)) {
      const Nanos overlap = hold.sample ? Nanos() : overlap_of(hold, victim);
      add_capped(explained, overlap);
      if (overlap > most) longest = &hold;
      most = std::max(most, overlap);
      if (hold.sample && sampled == nullptr && holds_same_monitor(hold, victim)) sampled = &hold;
    }
    return true;
  });
  // Holds that are older than the ring may have explained the rest.
  const Nanos known = ended_.size() == kMostEnded ? victim.end() - known_since : victim.duration;
  const Event* culprit = longest != nullptr && explained >= known / 2 ? longest : sampled;
  return culprit != nullptr ? std::make_shared<const Event>(*culprit) : nullptr;
}

bool RecentEvents::has_pin_of(const Event& wait) const {
  bool found = false;
  for_each([&](const Event& pin) {
    found |= pin.type == EventType::pinned && pin.pid == wait.pid && pin.thread.id == wait.thread.id &&
             pin.operation == wait.operation && overlap_of(pin, wait) > 0ns;
    return !found && pin.end() >= wait.start;
  });
  return found;
}

bool RecentEvents::is_in_lock_cycle(const Event& wait) const {
  constexpr int kLongestCycle = 8;
  const Event* step = &wait;
  for (int length = 0; length < kLongestCycle && step->ongoing && step->operation == Operation::monitor_enter;
       ++length) {
    const auto& owner = owner_awaited_by(*step);
    if (!owner) return false;
    if (owner->id == wait.thread.id) return length > 0;
    const auto next = std::ranges::find_if(open_, [&](const auto& entry) {
      return entry.second.pid == wait.pid && entry.second.thread.id == owner->id;
    });
    if (next == open_.end()) return false;
    step = &next->second;
  }
  return false;
}

std::vector<Event> RecentEvents::of_process(std::uint32_t pid, Nanos since) const {
  std::vector<Event> events;
  for (std::size_t age = ended_.size(); age > 0; --age) {
    const Event& hold = ended_[(count_ - age) % kMostEnded];
    if (hold.pid == pid && hold.end() >= since - kLifeOfSample) events.push_back(hold);
  }
  for (const auto& [id, event] : open_) {
    if (event.pid == pid && events.size() < 2 * kMostEnded) events.push_back(event);
  }
  return events;
}

std::vector<RecentSite> RecentEvents::sites_since(std::uint32_t pid, Nanos since, Nanos capacity,
                                                  const std::vector<Event>& open) const {
  struct Part {
    Event example;
    Nanos time{};
  };
  std::map<std::size_t, Part> parts;
  const auto add = [&](const Event& hold, const std::shared_ptr<const Event>& culprit) {
    const Event& blamed = culprit ? *culprit : hold;
    Part& part = parts[site_hash(blamed)];
    if (!part.example.stack || blamed.duration > part.example.duration) part.example = blamed;
    add_capped(part.time, hold.sample
                              ? hold.sample->weight
                              : std::min(std::max(capped_sum(hold.end(), -since), Nanos()), hold.duration));
  };
  for (const Event& hold : open) add(hold, hold.culprit);
  for (const Event& hold : ended_) {
    const bool is_counted = std::ranges::any_of(open, [&](const Event& other) {
      return other.os_thread.tid == hold.os_thread.tid && other.start <= hold.start;
    });
    if (hold.pid == pid && hold.end() >= since && !is_counted)
      add(hold, only_waits(hold) ? culprit_of(hold) : nullptr);
  }
  std::vector<Part> ranked;
  ranked.reserve(parts.size());
  for (auto& [hash, part] : parts) ranked.push_back(std::move(part));
  std::ranges::stable_sort(ranked, std::greater<>(),
                           [](const Part& part) { return std::pair(part.time, part.example.duration); });
  std::vector<RecentSite> sites;
  sites.reserve(ranked.size());
  for (Part& part : ranked) {
    const double share = std::chrono::duration<double>(part.time) / std::max(capacity, 1ns);
    sites.push_back({std::move(part.example),
                     static_cast<std::uint32_t>(std::lround(100 * std::clamp(share, 0.0, 1.0)))});
  }
  return sites;
}

}  // namespace pintrace
