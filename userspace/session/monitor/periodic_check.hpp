#pragma once

#include <functional>
#include <optional>

#include "diagnosis/history/history.hpp"
#include "model/dump.hpp"
#include "session/monitor/dump_request.hpp"

namespace pintrace {

// Checks one traced process every few seconds, for the states that hold no carrier and so make no event. Each
// round takes one snapshot, and has it judged together with the last. Two snapshots so far apart can mislead,
// so that gives only a sign, and a full dump decides.
class PeriodicCheck {
 public:
  struct Result {
    std::optional<Verdict> sign;              // nothing if this round cannot tell
    std::optional<CarrierTime> carrier_time;  // since the last round
    bool awaits_age = false;                  // some work will be stuck if it stays as it is
  };

  // It keeps the request's reader if it has none. The sign is the worst finding that `is_of_interest`. After
  // the last round no other will follow, so there a suspicion is enough.
  Result go_round(DumpRequest request, bool is_last, const std::function<bool(Verdict)>& is_of_interest);
  // Adds what the rounds have learned to a later snapshot.
  void recall(Snapshot& snapshot) const;

  // Saves memory at the cost of the next round's time.
  void drop_reader() { reader_.reset(); }

 private:
  Usage measure(KernelSources& kernel, const Read<Pause>& pause);
  // Returns false if the process could not be read.
  bool add_snapshot(DumpRequest& request);

  std::unique_ptr<ThreadReader> reader_;
  Evidence evidence_{{ProcessEvidence()}};
  History history_;
  bool was_outage_ = false;  // at the last round
  CpuReading cpu_;
  Pause pause_;
};

}  // namespace pintrace
