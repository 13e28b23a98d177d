#pragma once

#include <deque>

#include "analysis/events/recent_events.hpp"
#include "model/sink.hpp"

namespace pintrace {

// Tells each event what it has to do with those around it: its culprit, its pin, its deadlock. A live trace
// and a recording both go through it. The other event may end a moment later, so one that has found none
// waits for a while, and all that follow it keep their order.
class CulpritFinder final : public Relay {
 public:
  using Relay::Relay;

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void update(const Status& status) override;
  void finish(const Summary& summary) override;

  // Passes on the events that have waited long enough, or all.
  void release(bool all);
  [[nodiscard]] const RecentEvents& recent() const { return recent_; }

 private:
  struct Waiting {
    Event event;
    bool is_settled = false;
    int updates = 0;
  };

  RecentEvents recent_;
  std::deque<Waiting> waiting_;
};

// Returns whether it has found all that there could be.
bool relate(Event& event, const RecentEvents& recent);

}  // namespace pintrace
