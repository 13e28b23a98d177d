#include "session/dump_thread.hpp"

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
  const Pid pid = job->request.pid;
  Inspection inspection = inspect(std::move(job->request), *std::exchange(job->reader, nullptr));
  Diagnosis& diagnosis = inspection.dump.diagnosis;
  // Death ends a stall, and must not pass for a recovery.
  const bool is_sound = (diagnosis.follows_stall && is_problem(diagnosis.verdict)) ||
                        diagnosis.verdict == Verdict::deadlocked || !is_ending(pid);
  if (is_sound && (!job->patrol || job->patrol->note_dump(diagnosis) || job->is_awaited))
    job->inspection = std::move(inspection);
  reporter_.add_inspected(std::move(job));
}

void DumpThread::go_round(Round& round) {
  const Nanos before = thread_cpu_time();
  try {
    if (const auto recovery =
            round.patrol->go_round(std::move(round.request), std::move(round.reader), round.is_last))
      reporter_.add_recovery(*recovery);
  } catch (const std::exception&) {
    // One process must not end the tracing of all the others. Its next round starts afresh.
    round.keeps_reader = false;
  }
  if (!round.keeps_reader) round.patrol->drop_reader();
  round.cost.set_value(thread_cpu_time() - before);
}

void DumpThread::run() {
  while (auto next = queue_.pop()) {
    if (auto* job = std::get_if<std::shared_ptr<DumpJob>>(&*next)) take_dump(std::move(*job));
    if (auto* round = std::get_if<Round>(&*next)) go_round(*round);
  }
}

}  // namespace pintrace
