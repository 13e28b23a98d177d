// Work that does not move, although nobody is seen to wait for it. It is stuck if the process cannot exit
// without it, or has nothing else to do. Otherwise nothing shows whether it should move, and it is `waiting`.
#include <algorithm>

#include "diagnosis/findings/stillness.hpp"

namespace pintrace {
namespace {

using Use = Purpose::Use;

// What the process does besides the work that stands still.
struct OtherJobs {
  bool is_active = false;  // it has a port, works, or listens to a peer
  bool makes_progress = false;
  bool has_routine = false;    // the user's code sleeps or serves in a loop
  bool has_consumers = false;  // the user's code waits for work from a queue
  bool reads_input = false;
  bool has_selector = false;  // on another thread than the main one, so a peer may bring news
  bool has_timers = false;
  bool has_threads = false;  // of the program's, besides the main one and consumers that only it can feed
};

// A poller, or the timer thread that wakes it, is caught running now and then.
bool was_only_awake(const Cluster& cluster, std::span<const Clustering> series) {
  const auto rests_later = [&](std::uint32_t member) {
    return std::ranges::any_of(series.subspan(1), [&](const Clustering& later) {
      const auto found = later.find(series.front().snapshot().actors[member].key, member);
      const Use use = found ? later.cluster_of(*found).purpose.use : Use::work;
      return use == Use::polls || use == Use::idle_by_kind;
    });
  };
  return !cluster.purpose.is_idle() && (cluster.site == 0 || cluster.purpose.kind == WaitKind::running) &&
         std::ranges::all_of(cluster.members, rests_later);
}

OtherJobs find_other_jobs(const Scene& scene, std::span<const Clustering> series, std::uint32_t process) {
  const Clustering& sorted = scene.clustering(process);
  OtherJobs others{.is_active = !sorted.snapshot().ports.empty()};
  for (std::size_t number = 0; number < sorted.clusters().size(); ++number) {
    const Cluster& cluster = sorted.clusters()[number];
    if (was_only_awake(cluster, series)) continue;
    const Actor& first = sorted.snapshot().actors[cluster.members.front()];
    const Purpose& purpose = cluster.purpose;
    const Stack& stack = sorted.stack_of(cluster);
    const bool is_periodic = first.timed || purpose.kind == WaitKind::sleep;
    const bool is_main = first.duty == Duty::main;
    const bool reads_input = purpose.is_idle() && (purpose.kind == WaitKind::file || first.fd == 0);
    // A carrier, a loop and a thread outside the runtime are none of the program's jobs.
    const bool is_job = purpose.kind != WaitKind::carrier && purpose.kind != WaitKind::runtime &&
                        (purpose.kind != WaitKind::running || purpose.name.empty());
    const bool moves = scene.progress(process, number).moving && purpose.use != Use::idle_by_kind &&
                       purpose.use != Use::polls;
    others.is_active |= (is_job && moves && (!purpose.is_idle() || !is_periodic)) ||
                        (purpose.kind == WaitKind::socket && purpose.is_idle() && !reads_input);
    others.makes_progress |= is_job && moves && !purpose.is_idle();
    others.has_routine |= purpose.use == Use::serves && is_periodic && !is_main && has_own_code(stack);
    others.has_consumers |=
        purpose.use == Use::serves && purpose.kind == WaitKind::queue && has_own_code(stack);
    others.reads_input |= reads_input;
    others.has_selector |= purpose.kind == WaitKind::selector && !is_main;
    others.has_timers |= purpose.kind == WaitKind::timer && first.timed;
    const bool needs_feeding = purpose.use == Use::serves && purpose.kind == WaitKind::queue && !first.timed;
    others.has_threads |= !is_main && purpose.use != Use::idle_by_kind && !needs_feeding;
  }
  return others;
}

class JobJudge {
 public:
  explicit JobJudge(const Case& of) : of_(of) {}

  // Nothing if there is no cause for concern.
  [[nodiscard]] std::optional<std::pair<Verdict, Jam::Owed>> judge(const StillGroup& group) const {
    const Actor& actor = scene_.actor(group.start);
    const Purpose& purpose = group.cluster->purpose;
    if (actor.duty == Duty::shutdown) return {{Verdict::stuck, Jam::Owed::shutdown}};
    if (scene_.snapshot(of_.process).kernel_waits.contains(actor.key))
      return {{Verdict::stuck, Jam::Owed::kernel}};
    const bool is_only_job = is_all_it_does(group), is_join = purpose.kind == WaitKind::thread;
    // What a thread joins, and a line for a lock, are judged by themselves. An executor or a queue cannot be.
    if (!group.is_whole || (is_join && (actor.is_task || group.end != group.start || !is_only_job)) ||
        (is_taken_in_turns(purpose.kind) && !purpose.is_idle()))
      return std::nullopt;

    if (purpose.use == Use::polls) {
      if (!is_only_job)
        return purpose.only_polls && actor.duty != Duty::main ? std::optional(kUnexplained) : std::nullopt;
      // A loop that leaves no trace outside does no periodic job.
      return of_.evidence().usage.writes == 0U ? kOnlyJob : kUnexplained;
    }
    if (purpose.kind == WaitKind::child)
      return is_only_job || !purpose.is_idle() ? std::optional(kUnexplained) : std::nullopt;
    if (purpose.use == Use::keeps_alive)
      return is_only_job && purpose.goes_on && !others_.has_threads &&
                     !(others_.has_consumers && others_.reads_input) && !others_.has_timers && !actor.timed
                 ? std::optional(kOnlyJob)
                 : std::nullopt;
    if (purpose.is_idle() || (purpose.supervises && others_.is_active)) return std::nullopt;
    // A wait with a timeout ends by itself, and one for a child or its output lasts as long as that works.
    const bool awaits_child =
        purpose.kind == WaitKind::file_lock || (purpose.kind == WaitKind::file && !actor.sends);
    if (is_only_job && !actor.timed && !awaits_child) return kOnlyJob;
    // The main thread has handed out the work that goes on.
    if (actor.duty == Duty::main && purpose.kind == WaitKind::future && others_.makes_progress)
      return std::nullopt;
    // A loop that asks a peer again and again, each time with a timeout, is a long poll.
    const bool ends_by_itself = actor.timed && (purpose.kind != WaitKind::socket || purpose.is_round);
    return is_only_job || !ends_by_itself ? std::optional(kUnexplained) : std::nullopt;
  }

 private:
  static constexpr std::pair kOnlyJob{Verdict::stuck, Jam::Owed::only_job};
  static constexpr std::pair kUnexplained{Verdict::waiting, Jam::Owed::nobody};

  // A library's timers may be a test runner's, so they do not excuse the main thread.
  [[nodiscard]] bool is_all_it_does(const StillGroup& group) const {
    if (others_.is_active || others_.has_routine) return false;
    const Actor& actor = scene_.actor(group.start);
    // Input may yet come, and make a consumer complete that future.
    if (group.cluster->purpose.kind == WaitKind::future && others_.has_consumers && others_.reads_input)
      return false;
    const WaitKind kind = group.cluster->purpose.kind;
    const bool awaits_news =
        kind == WaitKind::future || kind == WaitKind::latch || kind == WaitKind::condition;
    if (others_.has_selector && awaits_news && !actor.is_task && scene_.snapshot(of_.process).peers.empty())
      return false;
    if (others_.has_selector && group.cluster->purpose.use == Use::keeps_alive && !actor.is_task)
      return false;
    const bool owns_timers = actor.timed && actor.activity != Activity::os_thread;  // which are to wake it
    return actor.duty == Duty::main ||
           ((!others_.has_timers || owns_timers) && has_own_code(scene_.stack_of(group.start)));
  }

  const Case& of_;
  const Scene& scene_ = of_.study.scene();
  OtherJobs others_ = find_other_jobs(scene_, of_.study.series(of_.process), of_.process);
};

}  // namespace

std::vector<Finding> find_stopped_jobs(const Case& of, const Stillness& stillness) {
  const JobJudge jobs(of);
  std::vector<Finding> findings;
  for (const StillGroup& group : stillness.groups()) {
    const auto judged = jobs.judge(group);
    if (!judged || !has_room_for(findings, of.study.scene(), group)) continue;
    StillGroup stopped = group;
    // All of the process's work must have stood still for that long.
    if (judged->second == Jam::Owed::only_job)
      stopped.still_for = std::max(std::min(group.still_for, stillness.quiet_for()), of.evidence().watched());
    findings.push_back(stillness.finding_on(stopped, judged->first, {.owed = judged->second}));
  }
  return findings;
}

}  // namespace pintrace
