#include "session/watching.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kBetweenLooks = 100ms;
constexpr Nanos kToTellLoad = 300ms;
constexpr Nanos kToTellStillness = 850ms;

class Watcher {
 public:
  Watcher(DumpRequest& request, ThreadReader& reader) : request_(request), reader_(reader) {}

  Watch watch() && {
    note_pauses();
    if (request_.surroundings) start_ = request_.surroundings->read();
    began_ = now();
    look(/*fresh=*/true);
    // A wrong read can hide a problem without failing, so an all-clear takes two independent censuses.
    for (bool fresh = watch_.cycle.empty() && !first().is_large();; fresh = false) {
      pass_time();
      look(fresh);
      if (has_missed_pollers()) {
        watch_.looks.erase(watch_.looks.begin(), watch_.looks.end() - 1);
        continue;
      }
      assess();
      if (watch_.span() >= time_needed() || now() - first().time > 2 * kToTellStillness) break;
    }
    if (first().is_large() && !has_found_problem()) look(/*fresh=*/true);
    if (watch_.looks.size() < 2 && watch_.cycle.empty())
      note("whether threads move, since they could be read only once");
    assess();
    note_unknown_waits();
    return std::move(watch_);
  }

 private:
  [[nodiscard]] const Look& first() const { return watch_.looks.front(); }
  // A copy of a process has nothing to wait for.
  [[nodiscard]] Nanos now() const { return monotonic_now() + skipped_; }

  void note(const std::string& part) {
    if (std::ranges::count(watch_.not_checked, part) == 0) watch_.not_checked.push_back(part);
  }

  void look(bool fresh) {
    const Nanos time = now();
    const std::vector<ThreadState> sample = fresh ? std::vector<ThreadState>() : first().sample();
    Census census = fresh ? reader_.take_census() : reader_.look_again(sample);
    collecting_ += census.paused;
    next_look_ =
        std::max(time + kBetweenLooks,
                 sample.empty() && census.threads.size() > Look::kMostWatched ? time + kToTellLoad : time);
    if (watch_.cycle.empty() && sample.empty()) {
      watch_.cycle = confirm_deadlock(reader_, census);
      if (!watch_.cycle.empty()) watch_.looks.clear();
    }
    if (fresh) std::ranges::for_each(census.not_checked, [&](const std::string& part) { note(part); });
    // The threads that a look has missed would seem to have left.
    const auto is_known_gap = [&](const std::string& part) {
      return std::ranges::count(first().census.not_checked, part) != 0;
    };
    if (!watch_.looks.empty() && !std::ranges::all_of(census.not_checked, is_known_gap)) return;
    Look taken = make_look(request_, time, std::move(census), watch_.looks.empty() ? nullptr : &first());
    if (fresh) std::ranges::for_each(taken.census.not_checked, [&](const std::string& part) { note(part); });
    add_loads(taken.census.loads);
    watch_.looks.push_back(std::move(taken));
  }

  void add_loads(const std::vector<Load>& loads) {
    constexpr Nanos kLeastLongWait = 20ms;
    HeldClock::Reading held = request_.surroundings ? request_.surroundings->held() : HeldClock::Reading();
    for (Load load : loads) {
      held.complete(load);
      const auto [known, is_new] = meters_.try_emplace(load.pool, now(), OccupancyMeter());
      auto& [since, meter] = known->second;
      WatchedPool& pool = watch_.pools[load.pool];
      if (is_new) pool.first = load;
      pool.last = load;
      pool.span = now() - since;
      pool.knows_holds = held.time != start_.held.time;
      pool.was_never_idle &= load.idle == 0;
      pool.left_threads_queued &= load.queues_while_idle() && load.switches == pool.first.switches;
      meter.add(now(), held.pools[load.pool].held, load);
      pool.occupancy = meter.read(std::max(request_.threshold, kLeastLongWait));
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

  // Until the next look is due, and no collection is in its way.
  void pass_time() {
    constexpr Nanos kStep = 4ms;
    constexpr int kStepsPerLoad = 4;
    for (int steps = 1;; ++steps) {
      const Nanos before = now();
      const bool is_collecting = note_pauses();
      if (before >= next_look_ && (!is_collecting || before >= next_look_ + kToTellStillness)) return;
      if (!is_collecting && steps % kStepsPerLoad == 0) add_loads(reader_.read_loads().value_or({}));
      reader_.wait(kStep);
      skipped_ += std::max(before + kStep - now(), Nanos());
      if (is_collecting) collecting_ += now() - before;
    }
  }

  void assess() {
    note_pauses();
    watch_.jam = watch_.looks.size() > 1 ? find_jam(watch_.looks) : std::nullopt;
    Usage& usage = watch_.usage;
    usage = request_.surroundings ? request_.surroundings->usage_between(
                                        start_, request_.surroundings->read(), watch_.looks.back().census)
                                  : Usage{.span = now() - began_};
    usage.collecting = std::min(std::max(collecting_, paused_by_collector_), usage.span);
    usage.paused = std::clamp(paused_, usage.collecting, usage.span);
  }

  // Threads that poll wake together, so the first look may have found them all awake.
  [[nodiscard]] bool has_missed_pollers() const {
    return watch_.cycle.empty() && !first().is_large() && !watch_.looks.back().is_large() &&
           !has_pollers(first()) && has_pollers(watch_.looks.back());
  }

  [[nodiscard]] bool are_carriers_held() const {
    return std::ranges::any_of(first().census.loads, [&](const Load& load) {
      return std::ranges::count_if(request_.held, [&](const auto& carrier) {
               return carrier.second == load.pool;
             }) >= load.carriers;
    });
  }

  [[nodiscard]] bool has_found_problem() const {
    return !watch_.cycle.empty() || are_carriers_held() || watch_.usage.is_paused() ||
           (watch_.jam && is_problem(watch_.jam->verdict));
  }

  [[nodiscard]] Nanos time_needed() const {
    const Usage& usage = watch_.usage;
    if (!watch_.cycle.empty() || usage.stop != Usage::Stop::none) return {};
    // A collector that is in trouble works between its pauses too.
    const bool has_busy_collector =
        usage.has_busy_runtime() && (usage.paused > 0ns || usage.is_mostly_runtime());
    if (has_busy_collector || 10 * usage.paused > usage.span || count_held_by_runtime(watch_.looks) > 0)
      return kToTellStillness;
    if (are_carriers_held()) return kToTellLoad;
    const bool has_lines = std::ranges::any_of(watch_.whole_looks(), has_line);
    if (watch_.jam ? is_problem(watch_.jam->verdict) : has_line(first()) && has_line(watch_.looks.back()))
      return kToTellStillness;
    // Others on the machine come and go.
    if (usage.is_throttled() && !usage.quota) return kToTellStillness;
    const bool has_queue = std::ranges::any_of(watch_.pools, [](const auto& pool) {
      return pool.second.last.runnable > 0 || pool.second.occupancy.has_backlog;
    });
    return has_lines || has_queue || usage.wants_cpu() || usage.quota ? kToTellLoad : Nanos();
  }

  // Any thread may be caught as it goes from one wait to the next, but not in every look.
  void note_unknown_waits() {
    const auto is_unknown = [](const Look& look, std::uint32_t index) {
      const ThreadState& thread = look.census.threads[index];
      const bool lacks_descriptor = thread.kind == WaitKind::socket && !thread.is_task &&
                                    look.descriptor_of(thread) == nullptr &&
                                    !look.cluster_of(index).purpose.idle;
      return thread.kind == WaitKind::unknown || lacks_descriptor;
    };
    for (const auto& [key, index] : first().watched) {
      const bool stays_unknown = std::ranges::all_of(watch_.looks, [&, thread = key](const Look& look) {
        const auto found = look.find(thread);
        return found && is_unknown(look, *found);
      });
      if (stays_unknown) return note("what some threads wait for, which could not be read");
    }
  }

  DumpRequest& request_;
  ThreadReader& reader_;
  Watch watch_;
  Surroundings::Reading start_;
  std::map<std::uint64_t, std::pair<Nanos, OccupancyMeter>> meters_;  // with the time of its first reading
  Nanos began_{}, next_look_{}, skipped_{};
  Nanos collecting_{};                      // as we have seen it, which includes a pause that is not over
  Nanos paused_{}, paused_by_collector_{};  // as the runtime has counted it
  std::optional<Pause> first_pause_;
};

}  // namespace

Watch watch_threads(DumpRequest& request, ThreadReader& reader) { return Watcher(request, reader).watch(); }

}  // namespace pintrace
