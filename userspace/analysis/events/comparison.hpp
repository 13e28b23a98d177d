// What changed between two sets of sites, as before and after a fix.
#pragma once

#include <array>
#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "analysis/events/sites.hpp"
#include "base/capped_sum.hpp"
#include "model/dump.hpp"

namespace pintrace {

enum class Trend : std::uint8_t { gone, better, same, worse, appeared };
inline constexpr std::array<std::string_view, 5> kTrendNames{"gone", "better", "same", "worse", "new"};
inline std::string_view name_of(Trend value) { return kTrendNames.at(static_cast<std::size_t>(value)); }

// The sites of one function that have one reason, on one side of a comparison.
struct Tally {
  std::vector<int> lines;
  std::uint64_t count = 0;
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
  // the largest among its lines; their times may overlap, so they are not added
  std::chrono::nanoseconds all_held{};
  std::chrono::nanoseconds sampled{};
  std::chrono::nanoseconds sampled_harm{};
  std::uint64_t victims = 0;

  [[nodiscard]] bool is_empty() const { return count == 0 && victims == 0 && sampled.count() == 0; }
  [[nodiscard]] std::chrono::nanoseconds time() const { return capped_sum(total, sampled); }
  [[nodiscard]] std::chrono::nanoseconds harm() const { return capped_sum(all_held, sampled_harm); }
};

struct SiteChange {
  EventType type = EventType::pinned;
  std::string reason;
  Frame frame;  // the worst site's frame now, or before if the site is gone
  Tally before, after;
  Trend trend = Trend::same;
  bool few_events = false;  // the difference could be chance
  std::optional<Verdict>
      state;  // a dump has found this at the same function, although its holds have lessened
};

// Zero if nothing was watched.
double per_minute(double amount, std::chrono::nanoseconds watched);

// Each per minute watched.
struct Rates {
  double harm = 0;  // the time with no carrier left
  double time = 0;
};
// `better`, `same` or `worse`. Harm decides, unless it is about the same or next to nothing.
Trend trend_between(Rates before, Rates after);
// Whether a rebuild may have made one into the other.
bool is_same_function(const Frame& first, const Frame& second);

// A fix moves lines, renumbers lambdas and may be built in another folder, so sites are matched without
// those. Each side is taken relative to the time for which it was watched. The greatest change in harm comes
// first.
std::vector<SiteChange> compare_sites(std::span<const Site> before, std::chrono::nanoseconds watched_before,
                                      std::span<const Site> after, std::chrono::nanoseconds watched_after);

}  // namespace pintrace
