#include "session/capture/dump_thread.hpp"

#include "system/process/proc.hpp"

namespace pintrace {
namespace {

Nanos thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Nanos(used.tv_nsec);
}

}  // namespace

void DumpThread::finish() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

void DumpThread::take_dump(std::shared_ptr<DumpJob> job) {
  using Novelty = VerdictTracker::Novelty;
  DumpRequest request = std::move(job->request);
  const bool follows_stall = request.start.follows_stall;
  if (job->tracker) request.recall = [&](Snapshot& snapshot) { job->tracker->recall(snapshot); };
  Watch watch = watch_process(request);
  // Death ends a stall, and must not pass for a recovery.
  if (follows_stall || watch.verdict == Verdict::deadlocked || !is_ending(job->pid)) {
    const Novelty news =
        job->tracker ? job->tracker->note_dump(watch.verdict, follows_stall) : Novelty::fresh;
    job->is_repeat = news == Novelty::repeat;
    if (news != Novelty::none || job->is_awaited) job->watch = std::move(watch);
  }
  reporter_.add_watched(std::move(job));
}

void DumpThread::go_round(Round& round) {
  const Nanos before = thread_cpu_time();
  try {
    if (const auto recovery = round.tracker->go_round(std::move(round.request), round.is_last))
      reporter_.add_recovery(*recovery);
  } catch (const std::exception&) {
    // One process must not end the tracing of all the others. Its next round starts afresh.
    round.keeps_reader = false;
  }
  if (!round.keeps_reader) round.tracker->drop_reader();
  round.cost.set_value(thread_cpu_time() - before);
}

void DumpThread::run() {
  while (auto next = queue_.pop()) {
    if (auto* job = std::get_if<std::shared_ptr<DumpJob>>(&*next)) take_dump(std::move(*job));
    if (auto* round = std::get_if<Round>(&*next)) go_round(*round);
  }
}

}  // namespace pintrace
