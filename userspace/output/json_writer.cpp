#include "output/json_writer.hpp"

#include <fmt/core.h>

#include "output/json_text.hpp"
#include "output/time_of_day.hpp"

namespace pintrace {
namespace {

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
  if (event.split) {
    json.field("on_cpu_ns", event.split->on_cpu);
    json.field("sleep_ns", event.split->sleep);
    json.field("runqueue_ns", event.split->runqueue);
  }
  json.field("ongoing", event.ongoing);
  if (event.duration_is_lower_bound) json.field("duration_is_lower_bound", true);
}

void write_threads(JsonText& json, const Event& event) {
  json.field("pid", event.pid);
  json.key("runtime").word(name_of(event.runtime));
  json.field("thread", [&] {
    json.field("id", event.thread.id);
    json.field("name", event.thread.name);
    if (!event.on_carrier) json.field("tid", event.os_thread.tid);
  });
  // A wait that is still open has left its carrier, or may have.
  if (!event.on_carrier || event.os_thread.name.empty()) return;
  json.field("carrier", [&] {
    json.field("tid", event.os_thread.tid);
    json.field("name", event.os_thread.name);
  });
}

void write_explanation(JsonText& json, const Event& event) {
  json.key("operation").word(name_of(event.operation));
  if (event.type == EventType::pinned)
    json.key("causes").array(event.causes, [&](Cause cause) { json.word(name_of(cause)); });
  json.field_unless_empty("syscall", event.system_call);
  json.field_unless_empty("initializing", event.initializing);
  json.field("reason", event.reason);
  json.field_unless_empty("advice", event.advice);
  json.field_unless_empty("class", event.awaited_class);
  write_thread(json, "initializer", event.initializer);
  write_lock(json, "monitor", event.monitor);
  write_lock(json, "lock", event.lock);
  write_thread(json, "previous_owner", event.previous_owner);
  write_thread(json, "notifier", event.notifier);
  json.field("timeout_ns", event.timeout);
  json.field("timed_out", event.timed_out);
  json.key("held_monitors").array(event.held_monitors, [&](const HeldMonitor& held) {
    json.value([&] {
      json.field("class", held.class_name);
      write_address(json, held.address);
      json.field("depth", held.depth);
    });
  });
  if (event.held_monitors_truncated) json.field("held_monitors_truncated", true);
}

std::string render_stack(const Stack& stack) {
  std::string text;
  JsonText json(text);
  json.array(stack.frames, [&](const Frame& frame) {
    json.value([&] {
      json.field("function", frame.function);
      json.field_unless_empty("file", frame.file);
      if (frame.line > 0) json.field("line", frame.line);
      json.field_unless_empty("module", frame.module);
    });
  });
  return text;
}

}  // namespace

void JsonWriter::write(const Event& event) {
  line_.clear();
  JsonText json(line_);
  json.value([&] {
    json.key("type").word(name_of(event.type));
    json.field("id", event.id);
    write_times(json, event);
    write_threads(json, event);
    write_explanation(json, event);
    json.key("stack").raw(stacks_.get(event.stack, render_stack));
    json.field("stack_truncated", event.stack->truncated);
  });
  output_.write(line_ += '\n');
}

void JsonWriter::finish(const Summary& summary) {
  line_.clear();
  JsonText json(line_);
  json.value([&] {
    json.key("type").word("summary");
    json.field("events", summary.events);
    json.field("below_threshold", summary.below_threshold);
    json.field("lost", summary.lost);
    json.field("processes", summary.processes);
    if (summary.skipped > 0) json.field("skipped", summary.skipped);
    json.field("classes_unloaded", summary.classes_unloaded);
  });
  output_.write(line_ += '\n');
  output_.flush();
}

}  // namespace pintrace
