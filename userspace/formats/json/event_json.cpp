#include "formats/json/event_json.hpp"

#include <fmt/core.h>

#include "analysis/events/advice.hpp"
#include "analysis/frames/blame.hpp"
#include "base/time_of_day.hpp"
#include "formats/text/stack_cache.hpp"

namespace pintrace {
namespace {

void write_lock(JsonText& json, std::string_view key, const std::optional<LockName>& lock) {
  if (!lock) return;
  json.field(key, [&] {
    json.field("class", lock->class_name);
    write_address(json, lock->address);
    write_thread(json, "owner", lock->owner);
  });
}

void write_times(JsonText& json, const Event& event) {
  json.key("time").word(utc_timestamp(event.time));
  json.field("start_ns", event.start);
  json.field("duration_ns", event.duration);
  if (event.sample) json.field("weight_ns", event.sample->weight);
  json.field("sleeps", event.sleeps);
  if (event.split) {
    json.field("on_cpu_ns", event.split->on_cpu);
    json.field("sleep_ns", event.split->sleep);
    json.field("runqueue_ns", event.split->runqueue);
  }
  if (event.kernel_time) {
    json.field("kernel_cpu_ns", event.kernel_time->on_cpu);
    json.field("fault_wait_ns", event.kernel_time->fault_wait);
  }
  json.field("ongoing", event.ongoing);
  if (event.duration_is_lower_bound) json.field("duration_is_lower_bound", true);
}

void write_threads(JsonText& json, const Event& event) {
  json.field("pid", event.pid);
  json.key("runtime").word(name_of(event.runtime));
  if (event.on_carrier) json.key("scheduler").word(name_of(event.scheduler));
  json.field("namespace_pid", event.namespace_pid);
  json.field_unless_empty("process", event.process_name);
  json.field("thread", [&] {
    json.field("id", event.thread.id);
    json.field("name", event.thread.name);
    if (!event.on_carrier) json.field("tid", event.os_thread.tid);
  });
  // A wait that is still open has left its carrier, or may have.
  if (event.on_carrier && !event.os_thread.name.empty()) write_os_thread(json, "carrier", event.os_thread);
}

void write_explanation(JsonText& json, const Event& event) {
  json.key("operation").word(name_of(event.operation));
  if (event.type == EventType::pinned || !event.causes.empty())
    json.key("causes").array(event.causes, [&](Cause cause) { json.word(name_of(cause)); });
  json.field_unless_empty("syscall", event.system_call);
  json.field_unless_empty("initializing", event.initializing);
  json.field("reason", event.reason);
  json.field_unless_empty("advice", advice_on(event));
  json.field_unless_empty("class", event.awaited_class);
  write_thread(json, "initializer", event.initializer);
  write_lock(json, "monitor", event.monitor);
  write_lock(json, "lock", event.lock);
  write_thread(json, "previous_owner", event.previous_owner);
  write_thread(json, "notifier", event.notifier);
  json.field("timeout_ns", event.timeout);
  json.field("timed_out", event.timed_out);
  write_held_monitors(json, event.held_monitors);
  if (event.held_monitors_truncated) json.field("held_monitors_truncated", true);
}

void write_blame(JsonText& json, const Event& event) {
  const Blame blame = blame_of(event);
  if (blame.pinned_by) write_frame(json.key("pinned_by"), event.stack->frames[blame.pinned_by->depth]);
  if (blame.depth) write_frame(json.key("blame"), event.stack->frames[*blame.depth]);
  // An output may have no samples to look that id up in.
  if (event.culprit && (event.sample || !event.culprit->sample)) json.field("culprit", event.culprit->id);
  if (event.repeats_pin) json.field("also_pinned", true);
}

void write_kernel_side(JsonText& json, const Event& event) {
  if (const auto& object = event.waits_on) {
    json.field("waits_on", [&] {
      json.key("kind").word(name_of(object->kind));
      json.field_unless_empty("name", object->name);
      json.field("fd", object->fd);
    });
  }
  if (const auto& waker = event.waker) {
    json.field("waker", [&] {
      json.field("tid", waker->os_thread.tid);
      json.field("name", waker->os_thread.name);
      write_thread(json, "thread", waker->thread);
    });
  }
  json.field("spare_carrier", event.spare_carrier);
}

void write_pressure(JsonText& json, const Pressure& pressure) {
  json.field("carriers", [&] {
    json.field("total", pressure.carriers);
    json.field("held", pressure.held);
  });
  json.field("runnable", pressure.runnable);
  json.field("all_held_ns", pressure.all_held);
}

}  // namespace

void write_address(JsonText& json, std::uint64_t address) {
  json.key("address").word(fmt::format("{:#x}", address));
}

void write_thread(JsonText& json, std::string_view key, const std::optional<ThreadName>& thread) {
  if (!thread) return;
  json.field(key, [&] {
    json.field("id", thread->id);
    json.field("name", thread->name);
  });
}

void write_frame(JsonText& json, const Frame& frame) {
  json.value([&] {
    json.field("function", frame.function);
    json.field_unless_empty("file", frame.file);
    if (frame.line > 0) json.field("line", frame.line);
    json.field_unless_empty("module", frame.module);
    json.key("origin").word(name_of(frame.origin));
  });
}

std::string render_json_stack(const Stack& stack) {
  std::string text;
  JsonText json(text);
  json.array(stack.frames, [&](const Frame& frame) { write_frame(json, frame); });
  return text;
}

void write_held_monitors(JsonText& json, const std::vector<HeldMonitor>& monitors) {
  json.key("held_monitors").array(monitors, [&](const HeldMonitor& held) {
    json.value([&] {
      json.field("class", held.class_name);
      write_address(json, held.address);
      json.field("depth", held.depth);
      if (held.awaited) json.field("awaited", true);
    });
  });
}

void write_os_thread(JsonText& json, std::string_view key, const OsThread& thread) {
  json.field(key, [&] {
    json.field("tid", thread.tid);
    json.field("name", thread.name);
  });
}

void write_event(JsonText& json, const Event& event, StackCache* stacks) {
  const auto write_stack = [&](std::string_view key, const std::shared_ptr<const Stack>& stack) {
    stacks != nullptr ? json.key(key).raw(stacks->get(stack, render_json_stack))
                      : json.key(key).raw(render_json_stack(*stack));
  };
  json.value([&] {
    json.key("type").word(type_name_of(event));
    if (event.sample) json.key("sample_of").word(name_of(event.type));
    json.field("id", event.id);
    write_times(json, event);
    write_threads(json, event);
    write_explanation(json, event);
    write_blame(json, event);
    write_kernel_side(json, event);
    if (event.pressure) write_pressure(json, *event.pressure);
    write_stack("stack", event.stack);
    json.field("stack_truncated", event.stack->truncated);
    if (event.kernel_stack) write_stack("kernel_stack", event.kernel_stack);
  });
}

}  // namespace pintrace
