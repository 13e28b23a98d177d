#pragma once

#include <map>
#include <memory>
#include <vector>

#include "model/dump.hpp"

namespace pintrace {

// The holds that have just ended, and the events that are open. It tells how a new one relates to them.
class RecentEvents {
 public:
  static constexpr std::size_t kMostEnded = 512;
  static constexpr std::size_t kMostOpen = 4096;

  void add(const Event& event);

  // Whether it waits for what another thread owns, and keeps nobody else waiting.
  static bool only_waits(const Event& event);
  // The hold that has kept such an event waiting for most of its time, or null.
  [[nodiscard]] std::shared_ptr<const Event> culprit_of(const Event& victim) const;
  // For a monitor event.
  [[nodiscard]] bool has_pin_of(const Event& wait) const;
  // Whether the owner of its monitor waits, by way of others, for one that it owns.
  [[nodiscard]] bool is_in_lock_cycle(const Event& wait) const;

  // Those of one process that bear on its holds since a time, in the order in which to add them.
  [[nodiscard]] std::vector<Event> of_process(std::uint32_t pid, std::chrono::nanoseconds since) const;
  // Where a process's carriers have been held since a time, by their share of `capacity`, the time that all
  // of them had. `open` are the holds that have not ended, with their culprits.
  [[nodiscard]] std::vector<RecentSite> sites_since(std::uint32_t pid, std::chrono::nanoseconds since,
                                                    std::chrono::nanoseconds capacity,
                                                    const std::vector<Event>& open) const;

 private:
  // The open ones, and then the others from the newest, for as long as `visit` returns true.
  template <class Visit>
  void for_each(Visit visit) const;

  std::vector<Event> ended_;  // a ring, whose strings are used again
  std::size_t count_ = 0;
  std::map<std::uint64_t, Event> open_;
};

}  // namespace pintrace
