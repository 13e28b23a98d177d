#include "session/monitor/periodic_check.hpp"

#include <algorithm>

#include "diagnosis/diagnose.hpp"
#include "diagnosis/load/usage.hpp"
#include "session/monitor/deadlock_check.hpp"

namespace pintrace {

Usage PeriodicCheck::measure(KernelSources& kernel, const Read<Pause>& pause) {
  const std::deque<Snapshot>& snapshots = evidence_.processes.front().snapshots;
  const CpuReading before = std::exchange(
      cpu_, snapshots.empty() ? kernel.read_cpu() : kernel.read_cpu_again(cpu_, snapshots.back()));
  const Pause earlier = std::exchange(pause_, pause ? *pause : Pause());
  if (before.time == Nanos()) return {.stop = kernel.stop()};
  Usage usage = snapshots.empty() ? kernel.usage_between(before, cpu_, {})
                                  : kernel.usage_between(before, cpu_, snapshots.back());
  if (earlier.total && pause_.total) usage.paused = *pause_.total - *earlier.total;
  if (earlier.is_collecting && pause_.is_collecting) usage.paused = usage.span;
  return usage;
}

bool PeriodicCheck::add_snapshot(DumpRequest& request) {
  ProcessEvidence& process = evidence_.processes.front();
  const Nanos time = monotonic_now();
  Snapshot snapshot = reader_->look_again({});
  if (snapshot.actors.empty() && !snapshot.gaps.empty()) return false;
  snapshot.time = time;
  request.complete(snapshot, process);
  history_.add_habits(snapshot);
  // The judge goes by the first snapshot. The threads that one has missed would seem to have left.
  const bool starts_over =
      !process.snapshots.empty() && (has_cycle(snapshot) || process.snapshots.back().gaps != snapshot.gaps);
  while (process.snapshots.size() > (starts_over ? 0 : 1)) process.snapshots.pop_front();
  process.snapshots.push_back(std::move(snapshot));
  return true;
}

void PeriodicCheck::recall(Snapshot& snapshot) const {
  history_.add_habits(snapshot);
  const ProcessEvidence& process = evidence_.processes.front();
  if (process.snapshots.empty()) return;
  const std::array pair{Clustering(process.snapshots.back(), process), Clustering(snapshot, process)};
  carry_ages(pair, snapshot);
}

PeriodicCheck::Result PeriodicCheck::go_round(DumpRequest request, bool is_last,
                                              const std::function<bool(Verdict)>& is_of_interest) {
  if (!reader_) reader_ = std::move(request.reader);
  ProcessEvidence& process = evidence_.processes.front();
  request.start.snapshots = std::move(process.snapshots);
  process = std::move(request.start);
  const Read<Pause> pause = reader_->read_pause();
  process.usage = measure(*request.kernel, pause);

  Result result;
  if (!process.snapshots.empty()) {
    std::uint32_t carriers = 0;
    for (const Load& load : process.snapshots.back().loads) carriers += load.carriers;
    result.carrier_time = split_time(process.usage, carriers);
  }
  if (!is_paused(process.usage) && ((pause && pause->is_collecting) || !add_snapshot(request))) return result;

  Study study(evidence_);
  const Judgement judgement = diagnose(study);
  if (process.snapshots.size() > 1 && !is_paused(process.usage)) {
    // The round after an outage is the one that sees its waits end.
    const bool is_outage = is_problem(judgement.verdict());
    history_.learn(study.series(0), process.stuck_after, std::exchange(was_outage_, is_outage) || is_outage);
    carry_ages(study.series(0), process.snapshots.back());
  }
  result.awaits_age = std::ranges::count(judgement.suspicions, Verdict::stuck, &Finding::verdict) != 0;
  if (judgement.verdict() >= Verdict::paused || process.snapshots.size() > 1) {
    const auto worst = std::ranges::find_if(judgement.findings, is_of_interest, &Finding::verdict);
    result.sign = worst != judgement.findings.end() ? worst->verdict : Verdict::healthy;
  }
  if (!is_last || result.sign > Verdict::healthy) return result;
  while (process.snapshots.size() > 1) process.snapshots.pop_front();
  if (Study latest(evidence_); !diagnose(latest).suspicions.empty()) result.sign = Verdict::stuck;
  return result;
}

}  // namespace pintrace
