// Groups events by the line of application code that caused them.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/event.hpp"

namespace pintrace {

// The index of the frame to blame: the innermost of the application's, or else the innermost.
std::optional<std::size_t> site_frame(const Stack& stack);
// That frame, or an empty one.
const Frame& blamed_frame(const Stack& stack);
// Equal for the events that SiteTable groups.
std::size_t site_hash(const Event& event);

struct Site {
  EventType type = EventType::pinned;
  std::string reason;
  std::string advice;
  Frame frame;
  std::uint64_t count = 0;
  std::uint64_t ongoing = 0;
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
  std::chrono::nanoseconds all_held{};  // how long it held a carrier while all the others were held too
  std::size_t number = 0;               // in the order of first appearance
};

// Adds the event to the time for which events of its site left no carrier.
void add_harm(std::chrono::nanoseconds& all_held, const Event& event);

class SiteTable {
 public:
  // Further sites share one row, so that reasons with an id in them cannot use up memory.
  static constexpr std::size_t kMostSites = 10'000;

  // Provisional reports are ignored, so each event counts once.
  void add(const Event& event);
  // add() in two steps. Events with the same type, reason and stack can share one call of number_of().
  std::size_t number_of(const Event& event);
  void add(const Event& event, std::size_t number);
  // By the time for which all carriers were held, and then by total time.
  [[nodiscard]] std::vector<Site> by_harm() const;

 private:
  using Key = std::tuple<EventType, std::string, std::string, std::string, int>;
  std::map<Key, std::size_t, std::less<>> numbers_;
  std::vector<Site> sites_;
};

}  // namespace pintrace
