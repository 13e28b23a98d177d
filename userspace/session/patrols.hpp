#pragma once

#include <future>

#include "model/summary.hpp"
#include "session/patrol.hpp"

namespace pintrace {

// One round of a patrol on its way to the dump thread.
struct Round {
  std::shared_ptr<Patrol> patrol;
  DumpRequest request;
  std::unique_ptr<ThreadReader> reader;
  bool is_last = false;
  bool keeps_reader = true;
  std::promise<Nanos> cost{};  // in CPU time
};

// Decides when each traced process gets a round, so that all together take about 1% of a CPU. For the capture
// thread.
class Patrols {
 public:
  // Takes the processes that are alive. Returns the recoveries of those that have ended.
  std::vector<Recovery> update(const std::vector<ProcessStatus>& processes);
  // The longest overdue first.
  std::vector<Pid> due();
  // Gives the round its patrol.
  void begin(Round& round);
  // Those whose patrols ask for a dump.
  std::vector<Pid> take_signs();
  std::shared_ptr<Patrol> patrol_of(Pid pid) { return entries_[pid].patrol; }
  // Those that are worth a last round: none if there are many.
  [[nodiscard]] std::vector<Pid> due_at_end() const;
  void await_rounds();

 private:
  static constexpr Nanos kMostCredit = std::chrono::milliseconds(500);

  struct Entry {
    std::shared_ptr<Patrol> patrol = std::make_shared<Patrol>();
    Nanos due = monotonic_now() + std::chrono::milliseconds(500);
    std::future<Nanos> cost;  // of the round that is under way
  };

  std::map<Pid, Entry> entries_;
  Nanos credit_ = kMostCredit;
  Nanos credited_at_ = monotonic_now();
};

}  // namespace pintrace
