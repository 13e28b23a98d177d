#include "session/monitor/watch.hpp"

#include <algorithm>

#include "diagnosis/thresholds/thresholds.hpp"
#include "diagnosis/watch_plan.hpp"
#include "session/monitor/deadlock_check.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kBetweenSnapshots = 100ms;
constexpr Nanos kBetweenCloseSnapshots = 5ms;

class Watcher {
 public:
  Watcher(DumpRequest& request, Watch& watch) : request_(request), watch_(watch) {}

  void watch() {
    note_pauses();
    if (request_.kernel) start_ = request_.kernel->read_cpu();
    began_ = now();
    take(Depth::fresh);
    // A wrong read can hide a problem without failing, so an all-clear takes two independent snapshots.
    for (Depth depth = has_deadlock_ ? Depth::again : Depth::fresh;; depth = Depth::again) {
      pass_time();
      take(is_large() ? Depth::sample : depth);
      if (!has_deadlock_ && !is_large() && has_missed_pollers(watch_.study->series(0))) {
        start_over_with(std::move(process_.snapshots.back()));
        continue;
      }
      if (!has_seen_enough()) {
        if (!is_large() && process_.watched() < threshold::kTimeToJudgeSpell &&
            has_missed_yielders(judgement_, 0))
          next_due_ = now() + kBetweenCloseSnapshots;
        continue;
      }
      if (was_cut_short_ || !is_large() || is_proven(judgement_, 0)) break;
      take(Depth::fresh);
      if (has_seen_enough()) break;
    }
    if (request_.kernel && process_.usage.cpus == 0) {
      note_gap(process_.gaps, "its CPU time, which could not be read");
      judgement_ = diagnose(*watch_.study);
    }
    watch_.verdict = judgement_.verdict();
    add_names(watch_.study->scene());
    for (const Finding& finding : judgement_.findings) add_names(*finding.scene);
  }

 private:
  enum class Depth : std::uint8_t { fresh, again, sample };

  [[nodiscard]] const Snapshot& first() const { return process_.snapshots.front(); }
  [[nodiscard]] bool is_large() const { return first().actors.size() > kMostActorsToReadOften; }
  // A copy of a process has nothing to wait for.
  [[nodiscard]] Nanos now() const { return monotonic_now() + skipped_; }

  // A long watch looks less often, so that its cost and its evidence stay small.
  [[nodiscard]] Nanos interval() const {
    return std::clamp((now() - began_) / 8, kBetweenSnapshots,
                      std::max<Nanos>(500ms, process_.stuck_after / 20));
  }

  void start_over_with(Snapshot snapshot) {
    if (request_.recall) request_.recall(snapshot);
    process_.snapshots.clear();
    process_.snapshots.push_back(std::move(snapshot));
    watch_.study = std::make_unique<Study>(*watch_.evidence);
    sample_ = is_large() ? choose_sample(watch_.study->scene(), 0) : std::vector<Actor>();
  }

  void take(Depth depth) {
    last_taken_ = now();
    Snapshot snapshot = depth == Depth::fresh    ? reader_.take_snapshot()
                        : depth == Depth::sample ? reader_.look_again(sample_)
                                                 : reader_.look_again({});
    collecting_ += snapshot.paused;
    const bool was_slow = snapshot.is_whole() && snapshot.actors.size() > kMostActorsToReadOften;
    next_due_ = last_taken_ + std::max(was_slow ? threshold::kTimeToJudgeLoad : Nanos(), interval());
    const bool finds_deadlock = !has_deadlock_ && snapshot.is_whole() && confirm_deadlocks(reader_, snapshot);
    has_deadlock_ |= finds_deadlock;
    const bool is_first = process_.snapshots.empty() || finds_deadlock;
    // The threads that a snapshot has missed would seem to have left.
    const bool is_comparable = is_first || std::ranges::all_of(snapshot.gaps, [&](const std::string& gap) {
                                 return std::ranges::count(first().gaps, gap) != 0;
                               });
    if (is_comparable) request_.complete(snapshot, process_);
    for (const std::string& gap : depth == Depth::fresh ? snapshot.gaps : Gaps())
      note_gap(process_.gaps, gap);
    if (!is_comparable) return;

    snapshot.time = last_taken_;
    add_readings(snapshot.loads);
    if (is_first) return start_over_with(std::move(snapshot));
    process_.snapshots.push_back(std::move(snapshot));
    watch_.study->catch_up();
  }

  void add_readings(const std::vector<Load>& loads) {
    HeldClock::Reading held = request_.kernel ? request_.kernel->held() : HeldClock::Reading();
    for (Load load : loads) {
      held.complete(load);
      process_.readings.push_back({now(), load, held.pools[load.pool].held, held.time != start_.held.time});
    }
  }

  // Returns whether a collection has the threads stopped now.
  bool note_pauses() {
    const Read<Pause> pause = reader_.read_pause();
    if (pause && pause->total) {
      if (!first_pause_) first_pause_ = *pause;
      paused_ = *pause->total - first_pause_->total.value_or(Nanos());
      paused_by_collector_ = std::min(pause->collector_total - first_pause_->collector_total, paused_);
    }
    return pause && pause->is_collecting;
  }

  // Until the next snapshot is due, and no collection is in its way.
  void pass_time() {
    constexpr int kStepsPerReading = 4;
    const Nanos step = interval() / 25;
    for (int steps = 1;; ++steps) {
      const Nanos before = now();
      const bool is_collecting = note_pauses();
      if (before >= next_due_ && (!is_collecting || before >= next_due_ + threshold::kTimeToJudgeSpell))
        return;
      if (!is_collecting && steps % kStepsPerReading == 0) add_readings(reader_.read_loads().value_or({}));
      reader_.wait(step);
      skipped_ += std::max(before + step - now(), Nanos());
      if (is_collecting) collecting_ += now() - before;
    }
  }

  // It also gives up on a process whose snapshots cannot be compared.
  bool has_seen_enough() {
    note_pauses();
    Usage& usage = process_.usage;
    usage = request_.kernel ? request_.kernel->usage_between(start_, request_.kernel->read_cpu(),
                                                             process_.snapshots.back())
                            : Usage{.span = now() - began_};
    usage.collecting = std::min(std::max(collecting_, paused_by_collector_), usage.span);
    usage.paused = std::clamp(paused_, usage.collecting, usage.span);
    judgement_ = diagnose(*watch_.study);
    const Nanos needed = time_needed(*watch_.study, judgement_, 0);
    was_cut_short_ = request_.may_go_on && !request_.may_go_on(process_.watched(), needed);
    return was_cut_short_ || (process_.snapshots.size() > 1 && process_.watched() >= needed) ||
           last_taken_ - process_.snapshots.back().time > 2 * threshold::kTimeToJudgeSpell;
  }

  // Reading names together, in the order of memory, is much quicker.
  void add_names(const Scene& scene) {
    if (!named_.insert(&scene).second) return;
    Snapshot& snapshot =
        *std::ranges::find(process_.snapshots, &scene.snapshot(0), [](const Snapshot& one) { return &one; });
    std::vector<const Actor*> unnamed;
    for (const std::uint32_t index : actors_to_name(scene, 0, request_.names_all_waiters)) {
      if (!snapshot.names.contains(snapshot.actors[index].key)) unnamed.push_back(&snapshot.actors[index]);
    }
    std::vector<std::string> names = reader_.read_names(unnamed);
    for (std::size_t next = 0; next < unnamed.size(); ++next)
      snapshot.names.emplace(unnamed[next]->key, std::move(names.at(next)));
    for (CarrierState& carrier : snapshot.carriers) {
      if (carrier.name.empty() && request_.kernel) carrier.name = thread_name(process_.pid, carrier.tid);
    }
  }

  DumpRequest& request_;
  Watch& watch_;
  ThreadReader& reader_ = *request_.reader;
  ProcessEvidence& process_ = watch_.evidence->processes.front();
  Judgement judgement_;
  std::vector<Actor> sample_;
  std::set<const Scene*> named_;
  bool has_deadlock_ = false;
  bool was_cut_short_ = false;
  CpuReading start_;
  Nanos began_{}, last_taken_{}, next_due_{}, skipped_{};
  Nanos collecting_{};                      // as we have seen it, which includes a pause that is not over
  Nanos paused_{}, paused_by_collector_{};  // as the runtime has counted it
  std::optional<Pause> first_pause_;
};

}  // namespace

Watch watch_process(DumpRequest& request) {
  request.start.time = std::chrono::system_clock::now();
  Watch watch{std::make_shared<Evidence>(Evidence{{request.start}}), nullptr};
  try {
    Watcher(request, watch).watch();
  } catch (const std::exception& error) {
    *watch.evidence = {{request.start}};
    watch.evidence->processes.front().gaps = {std::string("any thread, since reading them failed with: ") +
                                              error.what()};
    watch.study = std::make_unique<Study>(*watch.evidence);
    watch.verdict = diagnose(*watch.study).verdict();
  }
  return watch;
}

}  // namespace pintrace
