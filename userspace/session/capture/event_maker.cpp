#include "session/capture/event_maker.hpp"

#include "runtimes/catalog/catalog.hpp"
#include "runtimes/event_basics.hpp"
#include "session/capture/kernel_side.hpp"

namespace pintrace {

using namespace std::chrono_literals;

// It follows a clock that is set, but not its own jitter, so that two reports of one event agree.
void EventMaker::follow_wall_clock() {
  const Nanos measured = std::chrono::system_clock::now().time_since_epoch() - monotonic_now();
  if (std::chrono::abs(measured - wall_clock_offset_) > 100ms) wall_clock_offset_ = measured;
}

void EventMaker::begin(const Batch& batch) {
  follow_wall_clock();
  for (const CarrierHold& hold : batch.finished) pressure_.add_finished(hold);
  pressure_.set_open(batch.open);
  for (const LoadSample& sample : batch.loads) {
    pressure_.add_sample(sample);
    latest_ = std::max(latest_, sample.time);
  }
}

void EventMaker::add_to_run(Event moment) {
  Run& run = runs_[moment.os_thread.tid];
  if (run.start != moment.start) run = {moment.start, {}, {}, {}};
  run.last_seen = moment.end();
  (moment.type == EventType::busy ? run.working : run.waiting).add(std::move(moment));
}

void EventMaker::fill_in_run(Event& event) {
  event.reason = reason_of(event);
  const auto run = runs_.find(event.os_thread.tid);
  const bool is_known = run != runs_.end() && run->second.start == event.start;
  const bool is_busy = event.type == EventType::busy;
  const Event* hottest = !is_known ? nullptr
                         : is_busy ? run->second.working.hottest()
                                   : run->second.waiting.hottest();
  if (hottest == nullptr) {
    event.stack = std::make_shared<const Stack>(Stack{{}, true});
    return;
  }
  event.thread = hottest->thread;
  event.os_thread = hottest->os_thread;
  event.stack = hottest->stack;
  event.held_monitors = hottest->held_monitors;
  event.held_monitors_truncated = hottest->held_monitors_truncated;
  event.initializing = hottest->initializing;
  event.pinning_frames = hottest->pinning_frames;
  event.release = hottest->release;
  // Any thread is found in the kernel now and then. That explains the run only if it is a good part of it.
  constexpr int kLeastShare = 5;
  const KernelTime time = event.kernel_time.value_or(KernelTime());
  const bool is_much =
      kLeastShare * (time.on_cpu + time.fault_wait) >= event.duration - event.split.value().runqueue;
  if (const Event* in_kernel = !is_busy ? hottest : is_much ? run->second.working.in_kernel() : nullptr) {
    event.kernel_stack = in_kernel->kernel_stack;
    event.waits_on = in_kernel->waits_on;
  }
  if (!is_busy) {
    event.operation = hottest->operation;
    event.system_call = hottest->system_call;
    event.causes = hottest->causes;
    if (event.operation == Operation::gil) event.lock = hottest->lock;
  }
  if (!event.provisional) runs_.erase(run);
}

std::optional<Event> EventMaker::make(const Report& report) {
  const Capture& capture = report.capture;
  Event event = event_from_header(capture.header);
  event.id = report.id;
  event.time = std::chrono::system_clock::time_point(event.start + wall_clock_offset_);
  event.process_name = report.context.name;
  event.namespace_pid = report.context.namespace_pid;
  latest_ = std::max(latest_, event.end());
  if (is_run(event.type) && !capture.has(CAPTURE_FOR_RUN)) {
    fill_in_run(event);
  } else {
    report.context.decoder->decode(capture, *report.context.space, symbolizer_, event);
    event.kernel_stack = report.kernel_stack;
    own_.apply(event.stack);
    if (holds_carrier(event.type)) read_kernel_side(capture, event);
  }
  if (capture.has(CAPTURE_FOR_NAMES)) return std::nullopt;
  if (capture.has(CAPTURE_FOR_RUN)) {
    add_to_run(std::move(event));
    return std::nullopt;
  }
  const bool stops_all = descriptor_of(event.scheduler).is_loop;
  if (event.sample) {
    // Its process has ended, and has taken its names with it.
    if (event.stack->frames.empty() || event.stack->frames.front().function == kUnreadable)
      return std::nullopt;
    if (holds_carrier(event.type)) pressure_.weigh(*event.sample, event.pid, capture.header.pool);
    if (stops_all) event.sample->harm = event.sample->weight;
    return event;
  }
  if (!holds_carrier(event.type)) return event;
  event.pressure = stops_all ? Pressure{1, 1, std::nullopt, event.duration}
                             : pressure_.measure(event, capture.header.pool);
  return event;
}

void EventMaker::end_epoch() {
  symbolizer_.end_epoch();
  // A run is on the board only once it is past the threshold, which takes longer if it has to share its CPU.
  pressure_.forget_before(latest_ - 2s - 4 * busy_threshold_);
  std::erase_if(runs_, [&](const auto& entry) { return latest_ - entry.second.last_seen > 1min; });
}

}  // namespace pintrace
