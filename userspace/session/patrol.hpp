#pragma once

#include <atomic>
#include <mutex>

#include "session/looking.hpp"
#include "session/patrolling.hpp"

namespace pintrace {

// Finds the states of one traced process that hold no carrier, and so make no event. A round is one look,
// which it compares with the last. That gives only a sign, and a dump decides. For the dump thread, but for
// the members that say otherwise.
class Patrol {
 public:
  // A stall gets a dump of its own, which tells of any lesser state too.
  enum class Wish : std::uint8_t { none, dump_unless_stalled, dump };
  struct Findings {
    std::optional<Verdict> verdict;  // nothing until it is sure for the first time
    bool has_doubt = true;           // the next rounds may change it
    std::optional<CarrierTime> total, lately;
  };

  explicit Patrol(Patrolling patrolling) : wants_every_verdict_(patrolling >= Patrolling::every_verdict) {}

  // It uses `reader` if it has none from an earlier round. Returns the recovery, if the state of the last
  // dump is over.
  std::optional<Recovery> go_round(DumpRequest request, std::unique_ptr<ThreadReader> reader, bool is_last);
  // Returns whether the dump tells anything new, or is a repeat, which it then marks.
  bool note_dump(Diagnosis& diagnosis);
  // Saves memory at the cost of the next round's time.
  void drop_reader() { reader_.reset(); }

  // These two are for any thread.
  Wish take_wish() { return wish_.exchange(Wish::none); }
  [[nodiscard]] Findings findings() const;

 private:
  // Nothing if this round cannot tell.
  std::optional<Verdict> find_sign(DumpRequest& request, bool is_last);
  Usage measure(Surroundings& surroundings, const Read<Pause>& pause);
  void add_carrier_time(const Usage& usage);
  // Returns whether the standing state is over.
  bool follow(Verdict sign);
  [[nodiscard]] bool is_worth_a_dump(Verdict verdict) const;
  void begin_state(Verdict verdict);
  void publish(bool is_sure);

  bool wants_every_verdict_;
  std::unique_ptr<ThreadReader> reader_;
  std::vector<Look> looks_;
  Surroundings::Reading reading_;
  Pause pause_;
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
  Nanos began_at_{};  // of the standing verdict
  Nanos recovered_at_{};
  Nanos repeat_gap_{}, next_repeat_ = Nanos::max();
  mutable std::mutex mutex_;  // guards the next
  Findings findings_;
};

}  // namespace pintrace
