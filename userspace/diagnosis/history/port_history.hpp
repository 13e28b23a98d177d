// What one port does when all is well.
#pragma once

#include "diagnosis/history/usual_length.hpp"
#include "model/demand.hpp"

namespace pintrace {

// The time between two periodic checks.
struct Interval {
  Nanos end{}, length{};
  Nanos stuck_after{};
  bool is_outage = false;  // so nothing that happens in it is normal
};

class PortHistory {
 public:
  void learn(const Port& before, const Port& now, const Interval& interval);
  [[nodiscard]] PortHabit habit() const;

 private:
  void note_answers(const Port& before, const Port& now, const Interval& interval);
  void note_traffic(const Port& before, const Port& now, const Interval& interval);

  UsualLength wait_;
  std::uint64_t answering_checks_ = 0;
  std::uint64_t waiting_checks_ = 0;  // of those, the ones that have found a client left waiting
  // Over the intervals with steady traffic.
  std::uint64_t steady_checks_ = 0;
  double received_ = 0, sent_ = 0, seconds_ = 0;
  Nanos mute_for_{};
};

}  // namespace pintrace
