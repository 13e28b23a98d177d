#include "formats/recording/replay.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "base/time_of_day.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace::recording {
namespace {

constexpr std::size_t kHeaviestOpenEvents = 256 * kMebibyte;

// These two cannot overflow, whatever a file says.
Nanos sum_of(Nanos left, Nanos right) {
  set_bits(left, bits_of(left) + bits_of(right));
  return left;
}
template <class Number>
Number excess_of(Number value, Number over) {
  Number excess{};
  if (value > over) set_bits(excess, bits_of(value) - bits_of(over));
  return excess;
}

Dump dump_of_headline(const Diagnosis& diagnosis) {
  Dump dump;
  dump.diagnosis = diagnosis;
  if (diagnosis.verdict != Verdict::healthy)
    dump.findings = {{diagnosis.verdict, diagnosis.pid, diagnosis.sentence}};
  return dump;
}

// Evidence is judged anew.
Dump restore_dump(std::string_view stored_bytes, const Diagnosis& diagnosis) {
  if (stored_bytes.empty()) return dump_of_headline(diagnosis);
  std::variant<Evidence, Dump> stored = unpack_dump(stored_bytes);
  if (auto* evidence = std::get_if<Evidence>(&stored))
    return make_dump(std::make_shared<const Evidence>(std::move(*evidence)));
  std::get<Dump>(stored).diagnosis = diagnosis;
  return std::get<Dump>(std::move(stored));
}

void watch(Summary& summary, EventType type) {
  if (std::ranges::count(summary.watched, type) == 0) summary.watched.push_back(type);
}

}  // namespace

Replay::Replay(std::uint64_t recording, std::uint64_t id_offset, EventSink& sink, Warn warn)
    : sink_(sink), warn_(std::move(warn)), recording_(recording), id_offset_(id_offset) {}

std::chrono::system_clock::time_point Replay::time_reached() const {
  return std::chrono::system_clock::time_point(sum_of(reached_, Nanos(unix_offset_)));
}

bool Replay::start_chunk(const schema::ChunkStart& start) {
  if (sequence_ && start.sequence() <= *sequence_) return false;
  const std::string since = sequence_ ? utc_timestamp(time_reached()) : "the start";
  const std::uint64_t expected = sequence_ ? *sequence_ + 1 : 0;
  const bool was_trimmed = !sequence_ && start.sequence() > 0 && start.keeps_newest();
  sequence_ = start.sequence();
  unix_offset_ = start.unix_offset();
  repeats_left_ = start.open_ids_size();
  dump_slices_.clear();
  ended_ = false;
  progress_ = {};
  add_difference(start.counts(), progress_);
  const Nanos last_seen = reached_;
  reached_ = std::max(reached_, sum_of(progress_.origin, progress_.summary.elapsed));

  if (was_trimmed) {
    warn_(fmt::format("it starts at {}; --max-size or --max-age dropped {} before that",
                      utc_timestamp(time_reached()), counted(start.events_before(), "event")));
    dropped_ = progress_.summary;
    complete_ = false;
  } else if (start.sequence() != expected || start.events_before() != position_) {
    // The open events that this chunk does not repeat have ended in the gap.
    const std::set<std::uint64_t> still_open(start.open_ids().begin(), start.open_ids().end());
    std::erase_if(open_, [&](const auto& entry) {
      if (still_open.contains(entry.first)) return false;
      write_as_last_seen(entry.second.event, last_seen, /*ongoing=*/false);
      open_weight_ -= entry.second.weight;
      return true;
    });
    account_for_gap(start, since);
  }
  position_ = start.events_before();
  return true;
}

// Dumps and recoveries may have been in the chunks that are missing.
void Replay::take_up_standing(const schema::ChunkStart& start) {
  auto known = std::exchange(diagnosed_, {});
  for (const std::string& message : start.standing()) {
    const Dump dump = dump_of_headline(unpack_diagnosis(message));
    if (diagnosed_.size() == kMostStanding) break;
    diagnosed_[dump.diagnosis.pid] = dump.diagnosis.time;
    const auto before = known.extract(dump.diagnosis.pid);
    if (!before || before.mapped() < dump.diagnosis.time) sink_.diagnose(dump);
  }
  for (const auto& [pid, time] : known) sink_.recover({time_reached(), pid});
}

void Replay::play_dump(const Diagnosis& diagnosis) {
  Dump dump = restore_dump(std::exchange(dump_slices_, {}), diagnosis);
  for (Event& pin : dump.pins) pin.id += id_offset_;
  sink_.diagnose(dump);
  if (diagnosed_.size() < kMostStanding) diagnosed_[diagnosis.pid] = diagnosis.time;
}

void Replay::account_for_gap(const schema::ChunkStart& start, const std::string& since) {
  const std::uint64_t missing = excess_of(start.events_before(), position_);
  warn_(fmt::format("the part from {} to {} is missing, with {}{}", since, utc_timestamp(time_reached()),
                    counted(missing, "event"), missing > 0 ? " (counted as lost)" : ""));
  missing_ += missing;
  complete_ = false;
}

void Replay::play(const schema::Block& block, ChunkDecoder& decoder) {
  if (block.has_start() && !complete_) take_up_standing(block.start());
  if (block.has_settings()) read_settings(block.settings(), progress_.summary);
  decoder.decode(block, [&](const Event& event, std::size_t weight) { deliver(event, weight); });
  add_difference(block.progress(), progress_);
  reached_ = std::max(reached_, sum_of(progress_.origin, progress_.summary.elapsed));
  dump_slices_ += block.dump_slice();
  if (dump_slices_.size() > kLargestDump) throw Damage();
  if (block.has_diagnosis()) play_dump(unpack_diagnosis(block.diagnosis()));
  if (block.has_recovery()) {
    diagnosed_.erase(block.recovery().pid());
    sink_.recover(
        {std::chrono::system_clock::time_point(Nanos(block.recovery().unix_time())), block.recovery().pid()});
  }
  ended_ = block.last();
  sink_.flush();
}

void Replay::deliver(const Event& event, std::size_t weight) {
  const bool is_repeat = repeats_left_ > 0;
  if (is_repeat) --repeats_left_;
  if (const auto known = open_.find(event.id); known != open_.end()) {
    if (is_repeat) return;
    open_weight_ -= known->second.weight;
    open_.erase(known);
  }
  if (event.provisional) {
    if (open_weight_ + weight > kHeaviestOpenEvents) throw Damage();
    open_weight_ += weight;
    open_.emplace(event.id, OpenEvent{event, weight});
  }
  reached_ = std::max(reached_, event.end());
  write(event);
}

void Replay::write(const Event& event) {
  if (!event.provisional && !event.sample) {
    ++played_;
    ++position_;
  }
  types_played_.at(static_cast<std::size_t>(event.type)) = true;
  if (!event.sample) highest_id_ = std::max(highest_id_, event.id + id_offset_);
  if (id_offset_ == 0) return sink_.write(event);
  Event renumbered = event;
  renumbered.id += id_offset_;
  sink_.write(renumbered);
}

// Reports an open event as lasting to `until`, since the recording has no earlier end for it. The added time
// is assumed to have been spent like the time before.
void Replay::write_as_last_seen(Event event, Nanos until, bool ongoing) {
  const Nanos more = excess_of(until, event.end());
  event.duration = sum_of(event.duration, more);
  if (auto& split = event.split) {
    Nanos& largest = split->on_cpu > split->sleep ? split->on_cpu : split->sleep;
    largest = sum_of(largest, more);
  }
  event.provisional = false;
  event.ongoing = ongoing;
  if (!ongoing) event.duration_is_lower_bound = true;
  write(event);
}

void Replay::end_standing() { take_up_standing({}); }

Summary Replay::finish() {
  Summary summary = progress_.summary;
  if (complete_ && ended_ && open_.empty()) return summary;
  for (const auto& [id, open] : open_) write_as_last_seen(open.event, reached_, /*ongoing=*/true);
  if (!ended_) {
    warn_(fmt::format("anything after {} is missing: it was cut, or its recorder was killed or still runs",
                      utc_timestamp(time_reached())));
    summary.elapsed = excess_of(reached_, progress_.origin);
    // The counts may be older than the last events.
    if (played_ > 0) summary.processes = std::max<std::uint64_t>(summary.processes, 1);
    if (played_ > 0 && summary.carriers == 0) summary.carriers.reset();
    for (std::size_t type = 0; type < types_played_.size(); ++type) {
      if (types_played_.at(type)) watch(summary, static_cast<EventType>(type));
    }
  }
  summary.events = played_;
  summary.lost = excess_of(summary.lost, dropped_.lost) + missing_;
  // Not `skipped`, since such a process may still be running.
  summary.missed = excess_of(summary.missed, dropped_.missed);
  summary.below_threshold = excess_of(summary.below_threshold, dropped_.below_threshold);
  if (auto& time = summary.below_threshold_time)
    time = excess_of(*time, dropped_.below_threshold_time.value_or(Nanos()));
  summary.classes_unloaded = excess_of(summary.classes_unloaded, dropped_.classes_unloaded);
  summary.elapsed = excess_of(summary.elapsed, dropped_.elapsed);
  summary.saturated = excess_of(summary.saturated, dropped_.saturated);
  return summary;
}

void add_summary(const Summary& more, Summary& total) {
  for (const auto count : {&Summary::events, &Summary::below_threshold, &Summary::lost, &Summary::processes,
                           &Summary::skipped, &Summary::missed, &Summary::classes_unloaded}) {
    total.*count += more.*count;
  }
  for (const auto time : {&Summary::elapsed, &Summary::saturated})
    total.*time = sum_of(total.*time, more.*time);
  for (const auto limit : {&Summary::threshold, &Summary::busy_threshold})
    total.*limit = std::min(total.*limit, more.*limit);
  total.below_threshold_bound = std::max(total.below_threshold_bound, more.below_threshold_bound);
  auto& short_time = total.below_threshold_time;
  short_time = short_time && more.below_threshold_time
                   ? std::optional(sum_of(*short_time, *more.below_threshold_time))
                   : std::nullopt;
  for (const EventType type : more.watched) watch(total, type);
  total.carriers = total.carriers && more.carriers ? std::max(total.carriers, more.carriers) : std::nullopt;
  for (const RuntimeBuild& build : more.builds) {
    if (total.builds.size() < Summary::kMostBuilds && std::ranges::count(total.builds, build) == 0)
      total.builds.push_back(build);
  }
  if (total.target != more.target) total.target = "several targets";
}

}  // namespace pintrace::recording
