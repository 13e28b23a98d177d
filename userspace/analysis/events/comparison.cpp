#include "analysis/events/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/capped_sum.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

using std::chrono::nanoseconds;
using Key = std::tuple<EventType, std::string, std::string, std::string>;

// A rate must change by this factor, either way, to be called better or worse.
constexpr double kNotableFactor = 1.25;
// If three events are expected, there is a 5% chance of seeing none. With fewer, a change may well be chance.
constexpr double kFewEvents = 3;
constexpr nanoseconds kWellSampled = std::chrono::milliseconds(100);

// Removes what a rebuild changes: the offset in "app+0x1f40", and the numbers in "Shop$2.lambda$pay$0".
std::string stable_name(std::string_view function) {
  std::string name;
  for (const char character : function.substr(0, function.find("+0x"))) {
    if (character < '0' || character > '9' || !name.ends_with('$')) name += character;
  }
  return name;
}

void add_sites(std::map<Key, SiteChange>& changes, std::span<const Site> sites, Tally SiteChange::* side) {
  for (const Site& site : sites) {
    SiteChange& change = changes[{site.type, site.reason, stable_name(site.frame.function),
                                  std::string(base_name(site.frame.file))}];
    Tally& tally = change.*side;
    if (tally.is_empty()) {
      change.type = site.type;
      change.reason = site.reason;
      change.frame = site.frame;
    }
    const auto place = std::ranges::lower_bound(tally.lines, site.frame.line);
    if (site.frame.line > 0 && (place == tally.lines.end() || *place != site.frame.line))
      tally.lines.insert(place, site.frame.line);
    tally.count += site.count;
    add_capped(tally.total, site.total);
    add_capped(tally.sampled, site.sampled);
    add_capped(tally.sampled_harm, site.sampled_harm);
    tally.victims += site.victims;
    tally.longest = std::max(tally.longest, site.longest);
    tally.all_held = std::max(tally.all_held, site.all_held);
  }
}

double rate(nanoseconds time, nanoseconds watched) {
  return per_minute(static_cast<double>(time.count()), watched);
}

void judge(SiteChange& change, nanoseconds watched_before, nanoseconds watched_after) {
  if (change.after.is_empty()) {
    change.trend = Trend::gone;
  } else if (change.before.is_empty()) {
    change.trend = Trend::appeared;
  } else {
    change.trend = trend_between(
        {rate(change.before.harm(), watched_before), rate(change.before.time(), watched_before)},
        {rate(change.after.harm(), watched_after), rate(change.after.time(), watched_after)});
  }
  // At the higher of the two rates, how many events would the shorter recording have?
  const double most_a_minute = std::max(per_minute(static_cast<double>(change.before.count), watched_before),
                                        per_minute(static_cast<double>(change.after.count), watched_after));
  const bool is_sampled = std::max(change.before.sampled, change.after.sampled) >= kWellSampled;
  change.few_events = change.trend != Trend::same && !is_sampled &&
                      (std::min(watched_before, watched_after) <= nanoseconds(0) ||
                       most_a_minute < per_minute(kFewEvents, std::min(watched_before, watched_after)));
}

}  // namespace

double per_minute(double amount, nanoseconds watched) {
  const std::chrono::duration<double, std::chrono::minutes::period> minutes = watched;
  return minutes.count() > 0 ? amount / minutes.count() : 0;
}

Trend trend_between(Rates before, Rates after) {
  constexpr double kLeastShare = 0.01;
  const auto trend_of = [](double then, double now) {
    return now * kNotableFactor < then   ? Trend::better
           : now > then * kNotableFactor ? Trend::worse
                                         : Trend::same;
  };
  const bool harm_counts =
      std::abs(after.harm - before.harm) >= kLeastShare * std::min(before.time, after.time);
  const Trend by_harm = harm_counts ? trend_of(before.harm, after.harm) : Trend::same;
  if (by_harm != Trend::same) return by_harm;
  const Trend by_time = trend_of(before.time, after.time);
  // Less time is no gain while the harm has grown at all.
  return by_time == Trend::better && harm_counts && after.harm > before.harm ? Trend::same : by_time;
}

bool is_same_function(const Frame& first, const Frame& second) {
  return stable_name(first.function) == stable_name(second.function) &&
         base_name(first.file) == base_name(second.file);
}

std::vector<SiteChange> compare_sites(std::span<const Site> before, nanoseconds watched_before,
                                      std::span<const Site> after, nanoseconds watched_after) {
  std::map<Key, SiteChange> matched;
  add_sites(matched, before, &SiteChange::before);
  add_sites(matched, after, &SiteChange::after);
  std::vector<SiteChange> changes;
  changes.reserve(matched.size());
  for (auto& [key, change] : matched) {
    judge(change, watched_before, watched_after);
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater<>(), [&](const SiteChange& change) {
    const auto shift = [&](nanoseconds Tally::* time) {
      return std::abs(rate(change.after.*time, watched_after) - rate(change.before.*time, watched_before));
    };
    return std::tuple(change.trend != Trend::same, shift(&Tally::all_held),
                      shift(&Tally::total) + shift(&Tally::sampled));
  });
  return changes;
}

}  // namespace pintrace
