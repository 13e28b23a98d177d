// What the capture thread hands to the decoding one.
#pragma once

#include "analysis/events/pressure.hpp"
#include "analysis/events/recent_events.hpp"
#include "session/monitor/verdict_tracker.hpp"
#include "session/monitor/watch.hpp"
#include "session/processes/context.hpp"

namespace pintrace {

// A capture with all that decoding it needs, as of the moment when it happened.
struct Report {
  std::uint64_t id = 0;
  Capture capture;
  Context context;
  std::shared_ptr<const Stack> kernel_stack;
};

// One dump on its way. The dump thread reads the process at once, while the pins take their turn on the
// decoding thread, which then joins the two.
struct DumpJob {
  // For the dump thread.
  DumpRequest request;
  std::optional<Watch> watch{};  // none if the process ended first, or it is no news
  bool is_repeat = false;
  std::shared_ptr<VerdictTracker> tracker{};  // of a trace that checks its processes
  bool is_awaited = false;                    // even if it is no news

  // For the decoding thread.
  Pid pid = request.start.pid;
  Nanos began = request.start.began;
  std::vector<Report> pin_reports{};
  std::vector<Event> pins{};
  std::vector<Event> recent{};  // as of those pins
};

// The parts take effect in this order.
struct Batch {
  std::vector<CarrierHold> finished;
  std::vector<CarrierHold> open;
  std::vector<LoadSample> loads;
  std::vector<Report> reports;
  std::vector<std::shared_ptr<DumpJob>> dumps_begun;
  bool ends_epoch = false;

  std::size_t report_bytes = 0;
  std::size_t room = 0;  // in the queue, when the batch was begun

  [[nodiscard]] bool is_full() const { return report_bytes >= room; }
  void add(Report report) {
    report_bytes += sizeof report + report.capture.memory.size();
    reports.push_back(std::move(report));
  }
};

}  // namespace pintrace
