// Groups events by the line to change, and by their cause.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/frames/blame.hpp"

namespace pintrace {

// Equal for the events that SiteTable groups, their culprits aside.
std::size_t site_hash(const Event& event);
// The event whose site is charged with this one: its culprit, or else itself.
inline const Event& charged_event(const Event& event) { return event.culprit ? *event.culprit : event; }
const Event& charged_event(Event&&) = delete;

// Any busy service has short events open when a trace ends.
inline bool has_hung(const Event& event) {
  return event.ongoing && event.duration >= std::chrono::seconds(1);
}

struct Site {
  EventType type = EventType::pinned;
  std::string reason;
  std::string advice{};
  Frame frame{};
  std::uint64_t count = 0;
  std::uint64_t ongoing = 0;
  std::uint64_t hung = 0;  // those of them that had lasted long
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
  std::chrono::nanoseconds all_held{};  // how long it held a carrier while all the others were held too
  std::size_t number = 0;               // in the order of first appearance

  // Estimates, from the samples of its waits under the threshold.
  std::chrono::nanoseconds sampled{};
  std::chrono::nanoseconds sampled_harm{};
  std::uint64_t victims = 0;
  std::chrono::nanoseconds victims_time{};  // with an estimate for those under the threshold
  // The most harmful of its events, or else a sample, or else its victims' culprit.
  std::shared_ptr<const Event> example{};

  // Its own, and that of its victims.
  [[nodiscard]] std::chrono::nanoseconds time() const;
};

// Adds the event to the time for which events of its site left no carrier.
void add_harm(std::chrono::nanoseconds& all_held, const Event& event);

class SiteTable {
 public:
  // Further sites share one row, so that reasons with an id in them cannot use up memory.
  static constexpr std::size_t kMostSites = 10'000;

  // Provisional reports are ignored, and so is the monitor event of a pin, so each wait counts once.
  void add(const Event& event);
  // add() in two steps, for an event that is neither. The number is that of its own site, or with `as_victim`
  // that of its culprit's.
  std::size_t number_of(const Event& event) { return number_of(event, blame_of(event)); }
  std::size_t number_of(const Event& event, const Blame& blame);
  void add(const Event& event, std::size_t number, bool as_victim);
  // By the time for which they left no carrier, and then by all their time.
  [[nodiscard]] std::vector<Site> by_harm() const;

 private:
  using Key = std::tuple<EventType, std::string, std::string, std::string, int, std::string>;
  std::map<Key, std::size_t, std::less<>> numbers_;
  std::vector<Site> sites_;
};

}  // namespace pintrace
