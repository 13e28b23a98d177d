#pragma once

#include <future>

#include "model/summary.hpp"
#include "session/monitor/verdict_tracker.hpp"

namespace pintrace {

// One round of a periodic check on its way to the dump thread.
struct Round {
  std::shared_ptr<VerdictTracker> tracker;
  DumpRequest request;

  bool is_last = false;
  bool keeps_reader = true;
  std::promise<Nanos> cost{};  // in CPU time
};

// Decides when each traced process gets a round, within a budget of CPU time. For the capture thread.
class CheckSchedule {
 public:
  explicit CheckSchedule(Monitoring monitoring) : monitoring_(monitoring) {}

  // Takes the processes that are alive, and adds what is known of them. Returns the recoveries of those that
  // have ended.
  std::vector<Recovery> update(std::vector<ProcessStatus>& processes);
  // The longest overdue first.
  std::vector<Pid> due();
  // Gives the round its tracker.
  void begin(Round& round);
  // Of those whose trackers ask for a dump.
  std::map<Pid, VerdictTracker::Wish> take_wishes();
  std::shared_ptr<VerdictTracker> tracker_of(Pid pid) { return entry_of(pid).tracker; }
  // Those that are worth a last round: none if there are many.
  [[nodiscard]] std::vector<Pid> due_at_end() const;
  void await_rounds();

 private:
  static constexpr Nanos kMostCredit = std::chrono::milliseconds(500);

  struct Entry {
    std::shared_ptr<VerdictTracker> tracker;
    Nanos last_round{};
    std::future<Nanos> cost{};  // of the round that is under way
  };

  Entry& entry_of(Pid pid);
  // Returns whether none is under way.
  bool charge_rounds(Nanos now);

  Monitoring monitoring_;
  std::map<Pid, Entry> entries_;
  // Every round is charged to both. One that is needed to find a state in time may draw on the second.
  Nanos credit_ = kMostCredit, reserve_ = kMostCredit;
  Nanos credited_at_ = monotonic_now();
};

}  // namespace pintrace
