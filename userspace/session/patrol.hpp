#pragma once

#include <atomic>

#include "session/looking.hpp"

namespace pintrace {

// Finds the states of one traced process that hold no carrier, and so make no event. A round is one look,
// which it compares with the last. That gives only a sign, and a dump decides. For the dump thread, but for
// take_sign().
class Patrol {
 public:
  // It uses `reader` if it has none from an earlier round. Returns the recovery, if the state of the last
  // dump is over.
  std::optional<Recovery> go_round(DumpRequest request, std::unique_ptr<ThreadReader> reader, bool is_last);
  // Returns whether the dump tells anything new.
  bool note_dump(const Diagnosis& diagnosis);
  // Saves memory at the cost of the next round's time.
  void drop_reader() { reader_.reset(); }

  // These two are for any thread.
  bool take_sign() { return wants_dump_.exchange(false); }
  [[nodiscard]] Verdict standing() const { return standing_; }

 private:
  // `unknown` if this round cannot tell.
  Verdict find_sign(DumpRequest& request, bool is_last);
  Usage measure(Surroundings& surroundings, const Read<Pause>& pause);

  std::unique_ptr<ThreadReader> reader_;
  std::vector<Look> looks_;
  Surroundings::Reading reading_;
  Pause pause_;
  std::atomic<Verdict> standing_ = Verdict::healthy;
  std::atomic<bool> wants_dump_ = false;
  Verdict last_sign_ = Verdict::healthy;
  int same_signs_ = 0;
  int better_rounds_ = 0;
  std::chrono::system_clock::time_point better_since_;
  int false_signs_ = 0;
  Nanos next_dump_{};
};

}  // namespace pintrace
