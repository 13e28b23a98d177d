#pragma once

#include <atomic>
#include <mutex>

#include "session/monitor/monitoring.hpp"
#include "session/monitor/periodic_check.hpp"

namespace pintrace {

// Keeps the standing verdict of one traced process. It decides when the signs of its periodic check call for
// a dump, and when a state is over. For the dump thread, but for the members that say otherwise.
class VerdictTracker {
 public:
  // A stall gets a dump of its own, which tells of any lesser state too.
  enum class Wish : std::uint8_t { none, dump_unless_stalled, dump };
  enum class Novelty : std::uint8_t { none, fresh, repeat };

  struct Standing {
    std::optional<Verdict> verdict;  // nothing until it is sure for the first time
    bool has_doubt = true;           // the next rounds may change it
    std::optional<CarrierTime> total, lately;
  };

  explicit VerdictTracker(Monitoring monitoring)
      : wants_every_verdict_(monitoring >= Monitoring::every_verdict) {}

  // Returns the recovery, if the state of the last dump is over.
  std::optional<Recovery> go_round(DumpRequest request, bool is_last);
  Novelty note_dump(Verdict verdict, bool follows_stall);
  void recall(Snapshot& snapshot) const { check_.recall(snapshot); }
  void drop_reader() { check_.drop_reader(); }

  // These two are for any thread.
  Wish take_wish() { return wish_.exchange(Wish::none); }
  [[nodiscard]] Standing standing() const;

 private:
  void add_carrier_time(const std::optional<CarrierTime>& time);
  // Returns whether the standing state is over.
  bool follow(Verdict sign);
  [[nodiscard]] bool is_worth_a_dump(Verdict verdict) const;
  void begin_state(Verdict verdict);
  void publish(bool is_sure);

  bool wants_every_verdict_;
  PeriodicCheck check_;

  Verdict standing_ = Verdict::healthy;
  std::atomic<Wish> wish_ = Wish::none;
  Verdict last_sign_ = Verdict::healthy;
  int same_signs_ = 0;
  int blind_rounds_ = 0;
  int stalled_rounds_ = 0;
  int better_rounds_ = 0;
  std::chrono::system_clock::time_point better_since_;
  int false_signs_ = 0;
  Nanos next_dump_{};
  int rounds_to_recover_ = 0;
  Nanos first_round_{};
  Nanos began_at_{};  // of the standing verdict
  Nanos recovered_at_{};
  Nanos repeat_gap_{}, next_repeat_ = Nanos::max();
  mutable std::mutex mutex_;  // guards the next
  Standing published_;
};

}  // namespace pintrace
