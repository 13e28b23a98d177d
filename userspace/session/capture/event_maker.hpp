#pragma once

#include "analysis/frames/hottest_stack.hpp"
#include "analysis/frames/own_code.hpp"
#include "session/capture/report.hpp"

namespace pintrace {

// Turns reports into events. For the decoding thread.
class EventMaker {
 public:
  EventMaker(Nanos busy_threshold, OwnCode& own) : busy_threshold_(busy_threshold), own_(own) {}

  // Call before the batch's reports.
  void begin(const Batch& batch);
  // Returns nothing for a capture that is neither an event nor a sample.
  std::optional<Event> make(const Report& report);
  void end_epoch();

 private:
  struct Run {
    Nanos start{};
    Nanos last_seen{};
    HottestStack working, waiting;
  };

  void follow_wall_clock();
  void add_to_run(Event moment);
  void fill_in_run(Event& event);

  Nanos busy_threshold_;
  OwnCode& own_;
  Symbolizer symbolizer_;
  PressureMeter pressure_;
  std::map<Pid, Run> runs_;  // by carrier
  Nanos latest_{};           // the end of the latest report
  Nanos wall_clock_offset_{};
};

}  // namespace pintrace
