#pragma once

#include "diagnosis/load/occupancy.hpp"
#include "evidence/held_clock.hpp"
#include "session/capture/report.hpp"
#include "session/processes/process_table.hpp"

namespace pintrace {

// Watches the schedulers of the traced processes: how many carriers each has, how many of them are
// held, and how many threads queue. For the capture thread.
class CarrierWatch {
 public:
  struct Tally {
    std::uint32_t carriers = 0;
    std::uint32_t held = 0;  // by an event that is past its threshold
    std::uint32_t idle = 0;
    std::uint32_t switches = 0;
    bool is_known = false;  // its schedulers have been read
  };

  CarrierWatch(const CaptureSource& kernel, ProcessTable& processes)
      : kernel_(kernel), processes_(processes) {}

  // Call before draining the rings: a hold that has left the board by then is in a ring. It also samples the
  // load of the processes that have a hold.
  void read_board(Batch& batch);
  // For a finished event, which may have been too short to be seen on the board.
  void note_finished(const capture_header& header, Batch& batch);
  // Reads every process. Returns those that have just had all the carriers of a scheduler held for a
  // second, or most of their time while threads queued.
  std::vector<Pid> survey(Batch& batch, Status& status);

  // As of the last survey.
  [[nodiscard]] Tally tally(Pid pid) const;
  [[nodiscard]] std::map<std::uint64_t, Occupancy> occupancy(Pid pid) const;
  // Whether holds have the carriers of one of its schedulers, however briefly so far.
  [[nodiscard]] bool is_stalled(Pid pid) const;
  // Whether no carrier has been held past the threshold, or for long, in the last seconds.
  [[nodiscard]] bool is_calm() const { return now_ - last_held_ > std::chrono::seconds(5); }
  // It is kept up to date for as long as anyone has it.
  std::shared_ptr<const HeldClock> clock_of(Pid pid);
  [[nodiscard]] Nanos saturated() const { return saturated_; }
  // The most that all schedulers together have had.
  [[nodiscard]] std::uint64_t most_carriers() const { return most_carriers_; }

 private:
  struct Pool {
    HeldClock::Totals totals;
    OccupancyMeter meter;
    Occupancy occupancy;
  };
  struct Watched {
    std::map<std::uint64_t, Pool> pools;
    std::vector<Load> loads;          // the last that could be read
    std::set<std::uint64_t> working;  // see HeldClock
    bool is_known = false;
    Nanos read_at{};
    Nanos next_read{};
    bool was_saturated = false;
    Nanos surveyed_at{};
    std::optional<Nanos> last_stalled;
    Tally tally;
    bool is_stalled = false;
    std::weak_ptr<HeldClock> clock;
  };
  struct Hold {
    CarrierHold hold;
    bool past_threshold = false;
  };

  // As of the last look at one place of the board.
  struct Total {
    Pid tid = 0;
    Nanos pinned{}, blocked{};
  };

  void add_held_time(const board_entry& entry, Total& last, Nanos elapsed);
  void set_clock(const Watched& watched) const;
  void read_loads(Pid pid, Watched& watched, Batch& batch);
  // Returns whether a diagnosis is due.
  bool survey(Pid pid, Watched& watched, ProcessStatus& status) const;

  const CaptureSource& kernel_;
  ProcessTable& processes_;
  std::multimap<Pid, Hold> holds_;
  std::vector<Total> totals_;
  std::map<Pid, Watched> watched_;
  Nanos now_{};
  Nanos last_held_{};
  Nanos saturated_{};
  std::uint64_t most_carriers_ = 0;
};

}  // namespace pintrace
