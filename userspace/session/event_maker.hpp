#pragma once

#include "analysis/hottest_stack.hpp"
#include "session/report.hpp"

namespace pintrace {

// Turns reports into events. For the decoding thread.
class EventMaker {
 public:
  explicit EventMaker(Nanos busy_threshold) : busy_threshold_(busy_threshold) {}

  // Call before the batch's reports.
  void begin(const Batch& batch);
  // Returns nothing for a capture that is no event.
  std::optional<Event> make(const Report& report);
  void end_epoch();

 private:
  struct Run {
    Nanos start{};
    Nanos last_sample{};
    HottestStack samples;
  };

  void follow_wall_clock();
  void add_sample(Event sample);
  void fill_in_from_samples(Event& event);

  Nanos busy_threshold_;
  Symbolizer symbolizer_;
  PressureMeter pressure_;
  std::map<Pid, Run> runs_;  // by carrier
  Nanos latest_{};           // the end of the latest report
  Nanos wall_clock_offset_{};
};

}  // namespace pintrace
