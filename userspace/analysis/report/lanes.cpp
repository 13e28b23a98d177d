#include "analysis/report/lanes.hpp"

#include <algorithm>
#include <tuple>

#include "base/capped_sum.hpp"
#include "base/text.hpp"

namespace pintrace::report {
namespace {

// Times from a file are capped at the year 2116, so that adding a start and a duration cannot overflow.
constexpr Nanos kLatest = Nanos::max() / 2;
constexpr std::size_t kLongestThreadName = 64;

// Returns whether `other` has the longest event. If so, the caller must copy that event's thread.
bool merge(Span& into, const Span& other) {
  into.start = std::min(into.start, other.start);
  into.end = std::max(into.end, other.end);
  add_capped(into.held, other.held);
  into.count += other.count;
  into.all_held = into.all_held || other.all_held;
  if (other.longest <= into.longest) return false;
  into.ongoing = other.ongoing;
  into.longest = other.longest;
  into.site = other.site;
  into.stack = other.stack;
  return true;
}

}  // namespace

Lane& Lanes::lane_of(std::size_t process, const OsThread& carrier) {
  const std::uint64_t key = process << 32U | carrier.tid;
  if (const auto known = places_.find(key); known != places_.end()) return lanes_[known->second];
  if (lanes_.size() >= kMostLanes && carrier.tid != 0) return lane_of(process, {});
  places_.emplace(key, lanes_.size());
  return lanes_.emplace_back(Lane{process, carrier, {}});
}

bool Lanes::fit_together(const Span& first, const Span& second) const {
  const Nanos extent = std::max(first.end, second.end) - std::min(first.start, second.start);
  return static_cast<std::uint64_t>(extent.count()) < grain_;
}

void Lanes::add(const Event& event, std::size_t process, std::size_t site, std::optional<std::size_t> stack) {
  Span span;
  span.start = std::clamp<Nanos>(event.time.time_since_epoch(), {}, kLatest);
  span.held = span.longest = std::clamp(event.duration, {}, kLatest);
  span.end = span.start + span.held;
  span.count = 1;
  span.all_held = event.pressure && event.pressure->all_held > Nanos();
  span.ongoing = event.ongoing;
  span.site = site;
  span.stack = stack;

  std::vector<Span>& spans = lane_of(process, event.os_thread).spans;
  if (spans.empty() || !fit_together(spans.back(), span)) {
    spans.push_back(std::move(span));
    ++spans_;
  } else if (!merge(spans.back(), span)) {
    return;
  }
  spans.back().thread.id = event.thread.id;
  spans.back().thread.name = cut_text(event.thread.name, kLongestThreadName);
  if (spans_ > kMostSpans) coarsen();
}

void Lanes::coarsen() {
  constexpr std::uint64_t kFinestGrain = 1024;
  while (spans_ > kMostSpans / 4 * 3) {
    grain_ = std::max(kFinestGrain, grain_ * 2);
    spans_ = 0;
    for (Lane& lane : lanes_) {
      std::vector<Span> fewer;
      for (Span& span : lane.spans) {
        if (fewer.empty() || !fit_together(fewer.back(), span)) {
          fewer.push_back(std::move(span));
        } else if (merge(fewer.back(), span)) {
          fewer.back().thread = std::move(span.thread);
        }
      }
      spans_ += fewer.size();
      lane.spans = std::move(fewer);
    }
  }
}

std::vector<Lane> Lanes::sorted() && {
  std::ranges::sort(lanes_, {}, [](const Lane& lane) { return std::tuple(lane.process, lane.carrier.tid); });
  for (Lane& lane : lanes_) std::ranges::sort(lane.spans, {}, &Span::start);
  return std::move(lanes_);
}

}  // namespace pintrace::report
