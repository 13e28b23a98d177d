#include "session/event_maker.hpp"

#include "runtimes/event_basics.hpp"
#include "session/kernel_side.hpp"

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

void EventMaker::add_sample(Event sample) {
  Run& run = runs_[sample.os_thread.tid];
  if (run.start != sample.start) run = {sample.start, {}, {}};
  run.last_sample = sample.end();
  run.samples.add(std::move(sample));
}

void EventMaker::fill_in_from_samples(Event& event) {
  event.reason = reason_of(event);
  const auto run = runs_.find(event.os_thread.tid);
  const Event* hottest =
      run != runs_.end() && run->second.start == event.start ? run->second.samples.hottest() : nullptr;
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
  event.advice = hottest->advice;
  // Any thread is found in the kernel now and then. That explains the run only if it is a good part of it.
  constexpr int kLeastShare = 5;
  const Event* in_kernel = run->second.samples.in_kernel();
  const KernelTime time = event.kernel_time.value_or(KernelTime());
  if (in_kernel != nullptr &&
      kLeastShare * (time.on_cpu + time.fault_wait) >= event.duration - event.split.value().runqueue) {
    event.kernel_stack = in_kernel->kernel_stack;
    event.waits_on = in_kernel->waits_on;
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
  if (event.type == EventType::busy && !capture.has(CAPTURE_SAMPLE)) {
    fill_in_from_samples(event);
  } else {
    report.context.decoder->decode(capture, *report.context.space, symbolizer_, event);
    event.kernel_stack = report.kernel_stack;
    if (event.type == EventType::blocked || event.type == EventType::busy) read_kernel_side(capture, event);
  }
  if (capture.has(CAPTURE_FOR_NAMES)) return std::nullopt;
  if (capture.has(CAPTURE_SAMPLE)) {
    add_sample(std::move(event));
    return std::nullopt;
  }
  if (holds_carrier(event.type)) event.pressure = pressure_.measure(event, capture.header.pool);
  return event;
}

void EventMaker::end_epoch() {
  symbolizer_.end_epoch();
  // A run is on the board only once it is past the threshold, which takes longer if it has to share its CPU.
  pressure_.forget_before(latest_ - 2s - 4 * busy_threshold_);
  std::erase_if(runs_, [&](const auto& entry) { return latest_ - entry.second.last_sample > 1min; });
}

}  // namespace pintrace
