#include "commands/serve/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "commands/serve/exposition.hpp"

namespace pintrace {
namespace {

bool is_traced(const ProcessStatus& process) { return process.why_untraceable.empty(); }

// The order in which processes get series.
enum class Concern : std::uint8_t { unhealthy, holds_carriers, none };

Concern concern_of(const ProcessStatus& process) {
  if (process.verdict.value_or(Verdict::healthy) != Verdict::healthy) return Concern::unhealthy;
  // Since its start, so that a process does not lose its series between two holds.
  const CarrierTime time = process.carrier_time.value_or(CarrierTime());
  const bool is_often_held = time.pinned + time.blocked > time.total() / 100;
  return is_often_held || process.oldest_hold > std::chrono::seconds(1) ? Concern::holds_carriers
                                                                        : Concern::none;
}

}  // namespace

// An event with several causes has them in one value, so that a sum over the label counts it once.
std::string Metrics::Kind::labels() const {
  std::vector<std::string_view> names;
  for (std::size_t index = 0; index < kCauseNames.size(); ++index) {
    if ((causes >> index & 1U) != 0) names.push_back(kCauseNames.at(index));
  }
  if (names.empty()) names.emplace_back(operation ? "none" : "other");
  return fmt::format(R"(type="{}",operation="{}",cause="{}")", name_of(type),
                     operation ? name_of(*operation) : "other", fmt::join(names, ","));
}

void Metrics::Histogram::add(Nanos duration) {
  const auto* bucket = std::ranges::lower_bound(
      kBucketMilliseconds, duration, {}, [](int bound) { return Nanos(std::chrono::milliseconds(bound)); });
  ++counts.at(static_cast<std::size_t>(bucket - kBucketMilliseconds.begin()));
  sum += duration;
}

std::uint64_t Metrics::Histogram::count() const {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Metrics::Process& Metrics::process(std::uint32_t pid) {
  Process& found = processes_[pid];
  found.seen_recently = true;
  return found;
}

bool Metrics::shows(std::uint32_t pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() && found->second.status;
}

void Metrics::add(const Event& event) {
  if (event.provisional) return;
  if (!event.sample) totals_.at(static_cast<std::size_t>(event.type)).add(event.duration);
  Process& owner = process(event.pid);
  if (event.sample) {
    if (holds_carrier(event.type)) owner.sampled += event.sample->weight;
    return;
  }
  Kind kind{event.type, event.operation};
  for (const Cause cause : event.causes) kind.causes |= 1U << static_cast<unsigned>(cause);
  if (owner.histograms.size() >= kMostHistograms && !owner.histograms.contains(kind))
    kind = {event.type, std::nullopt};
  owner.histograms[kind].add(event.duration);
}

void Metrics::add(const Diagnosis& diagnosis) { ++stalls_.at(static_cast<std::size_t>(diagnosis.verdict)); }

// A process's first events can arrive before the first update that lists it. So the counts of an unlisted
// process are kept for one more update, without being shown.
void Metrics::update(const Status& status, Nanos now) {
  so_far_ = status.so_far;
  traced_ = static_cast<std::size_t>(std::ranges::count_if(status.processes, is_traced));
  updated_ = now;
  for (auto& [pid, known] : processes_) known.status.reset();
  std::vector<const ProcessStatus*> ranked;
  ranked.reserve(status.processes.size());
  for (const ProcessStatus& alive : status.processes) ranked.push_back(&alive);
  std::ranges::sort(ranked, {},
                    [](const ProcessStatus* one) { return std::pair(concern_of(*one), one->pid); });
  not_shown_ = 0;
  for (std::size_t rank = 0; const ProcessStatus* alive : ranked) {
    Process& known = process(alive->pid);
    if (++rank <= kMostProcesses || concern_of(*alive) == Concern::unhealthy) {
      known.status = *alive;
    } else {
      ++not_shown_;
    }
  }
  std::erase_if(processes_, [](const auto& entry) { return !entry.second.seen_recently; });
  for (auto& [pid, known] : processes_) known.seen_recently = false;
}

void Metrics::render_host(std::string& text, Nanos now, const WriteFailures& failures) const {
  Family events(text, "events_total", "counter",
                "Events past the threshold that have ended, in all processes.");
  for (std::size_t type = 0; type < totals_.size(); ++type)
    events.add(totals_.at(type).count(), label("type", kEventTypeNames.at(type)));
  Family time(text, "event_time_seconds_total", "counter", "The sum of the durations of those events.");
  for (std::size_t type = 0; type < totals_.size(); ++type)
    time.add(seconds(totals_.at(type).sum), label("type", kEventTypeNames.at(type)));
  Family(text, "events_below_threshold_total", "counter", "Events that were too short to be reported.")
      .add(so_far_.below_threshold);
  Family(text, "below_threshold_seconds_total", "counter", "The sum of the durations of those.")
      .add(seconds(so_far_.below_threshold_time.value_or(Nanos())));
  Family(text, "events_lost_total", "counter", "Events that came faster than they could be read.")
      .add(so_far_.lost);
  Family stalls(text, "stalls_total", "counter", "Times that a process stalled for a second or more.");
  for (const Verdict verdict : {Verdict::starved, Verdict::deadlocked, Verdict::stuck, Verdict::paused})
    stalls.add(stalls_.at(static_cast<std::size_t>(verdict)), label("verdict", name_of(verdict)));
  Family(text, "processes", "gauge", "Processes that are being traced.").add(traced_);
  Family(text, "processes_without_series", "gauge",
         "Healthy processes that are past the limit, and count only in the totals of the host.")
      .add(not_shown_);
  Family(text, "programs_skipped_total", "counter",
         "Processes with a runtime that could not be traced, at first or at all.")
      .add(so_far_.skipped);
  Family(text, "processes_missed_total", "counter",
         "New processes that ran green threads, or exited, before pintrace had attached.")
      .add(so_far_.missed);
  Family(text, "write_failures_total", "counter", "Times that a recording or a dump could not be written.")
      .add(failures.recording, label("file", "recording"))
      .add(failures.dumps, label("file", "dump"));
  Family(text, "update_age_seconds", "gauge", "How old the other values are.").add(seconds(now - updated_));
}

void Metrics::render_gauges(std::string& text) const {
  const auto gauge = [&](std::string_view name, std::string_view help, auto read) {
    Family family(text, name, "gauge", help);
    for (const auto& [pid, known] : processes_) {
      if (known.status && is_traced(*known.status))
        family.add(std::invoke(read, *known.status), labels_of(*known.status));
    }
  };
  gauge("carriers", "Carrier threads of the process.", &ProcessStatus::carriers);
  gauge("carriers_held", "Carriers that are pinned, blocked or busy past the threshold.",
        &ProcessStatus::held);
  Family runnable(text, "runnable_threads", "gauge", "Green threads that wait for a carrier.");
  for (const auto& [pid, known] : processes_) {
    if (known.status && known.status->runnable)
      runnable.add(*known.status->runnable, labels_of(*known.status));
  }
  gauge("oldest_hold_seconds", "Age of the oldest event that holds a carrier now, or 0.",
        [](const ProcessStatus& status) { return seconds(status.oldest_hold); });
}

void Metrics::render_histograms(std::string& text) const {
  Family sampled(text, "sampled_hold_seconds_total", "counter",
                 "Time for which waits under the threshold held carriers, by their samples.");
  for (const auto& [pid, known] : processes_) {
    if (known.status && is_traced(*known.status))
      sampled.add(seconds(known.sampled), labels_of(*known.status));
  }
  Family family(text, "event_duration_seconds", "histogram", "Events past the threshold that have ended.");
  for (const auto& [pid, known] : processes_) {
    if (!known.status) continue;
    for (const auto& [kind, histogram] : known.histograms) {
      const std::string labels = labels_of(*known.status) + "," + kind.labels();
      std::uint64_t within = 0;
      for (std::size_t index = 0; index < kBucketMilliseconds.size(); ++index) {
        const double bound = seconds(std::chrono::milliseconds(kBucketMilliseconds.at(index)));
        family.add(within += histogram.counts.at(index), fmt::format("{},le=\"{}\"", labels, bound),
                   "_bucket");
      }
      family.add(histogram.count(), labels + ",le=\"+Inf\"", "_bucket");
      family.add(seconds(histogram.sum), labels, "_sum").add(histogram.count(), labels, "_count");
    }
  }
}

std::string Metrics::render(Nanos now, const WriteFailures& failures) const {
  std::string text;
  render_host(text, now, failures);
  render_gauges(text);
  render_histograms(text);
  return text;
}

}  // namespace pintrace
