#pragma once

#include "model/dump.hpp"
#include "model/event.hpp"
#include "model/summary.hpp"

namespace pintrace {

// Takes events and samples in the order of their end times, ongoing ones aside, and then the summary. No two
// calls overlap.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void write(const Event& event) = 0;
  // A process has stalled, or has come into another state than that of its last dump.
  virtual void diagnose(const Dump& /*dump*/) {}
  virtual void recover(const Recovery& /*recovery*/) {}
  // Comes five times a second from a live trace, and is followed by flush().
  virtual void update(const Status& /*status*/) {}
  // No more events are waiting just now.
  virtual void flush() = 0;
  virtual void finish(const Summary& summary) = 0;
};

// Passes everything on, or all that a subclass does not ask for.
class Relay : public EventSink {
 public:
  explicit Relay(EventSink& next) : next_(next) {}

  void write(const Event& event) override { next_.write(event); }
  void diagnose(const Dump& dump) override { next_.diagnose(dump); }
  void recover(const Recovery& recovery) override { next_.recover(recovery); }
  void update(const Status& status) override { next_.update(status); }
  void flush() override { next_.flush(); }
  void finish(const Summary& summary) override { next_.finish(summary); }

 private:
  EventSink& next_;
};

}  // namespace pintrace
