#include "formats/exports/chrome_trace_writer.hpp"

#include <fmt/core.h>

#include "analysis/frames/blame.hpp"
#include "base/text.hpp"
#include "formats/exports/extra_frames.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostTracksRemembered = 65'536;

void write_microseconds(JsonText& json, std::string_view key, Nanos time) {
  json.key(key).raw(fmt::format("{}.{:03}", time / 1us, std::chrono::abs(time % 1us).count()));
}

// Readers colour and group slices by this.
std::string slice_name(const Event& event) {
  const std::string reason = printable(event.reason);
  const auto site = blame_of(event).depth;
  return site ? fmt::format("{}: {}", reason, describe_frame(event.stack->frames[*site])) : reason;
}

std::string render_stack(const Stack& stack) {
  std::vector<std::string> frames;
  frames.reserve(stack.frames.size() + 1);
  for (const Frame& frame : stack.frames) frames.push_back(describe_frame(frame));
  if (stack.truncated) frames.emplace_back(kCutFrame);
  std::string text;
  JsonText json(text);
  json.array(frames, [&](const std::string& frame) { json.value(frame); });
  return text;
}

}  // namespace

template <class Fill>
void ChromeTraceWriter::write_entry(const Event& event, std::string_view phase, std::string_view name,
                                    Nanos time, Fill fill) {
  line_.clear();
  JsonText json(line_);
  json.value([&] {
    json.key("ph").word(phase);
    json.field("name", name);
    json.key("cat").word(type_name_of(event));
    json.field("pid", event.pid);
    json.field("tid", event.os_thread.tid);
    write_microseconds(json, "ts", time);
    fill(json);
  });
  output_.write(std::exchange(begun_, true) ? ",\n" : "[");
  output_.write(line_);
}

void ChromeTraceWriter::write_name(const Event& event, std::string_view kind, std::string_view name) {
  write_entry(event, "M", kind, event.start,
              [&](JsonText& json) { json.field("args", [&] { json.field("name", printable(name)); }); });
}

void ChromeTraceWriter::write_details(JsonText& json, const Event& event) {
  json.field("args", [&] {
    json.field("thread", describe_thread(event.thread));
    if (event.sample) json.field("weight_ns", event.sample->weight);
    json.field("sleeps", event.sleeps);
    if (event.culprit) json.field("behind", describe_thread(event.culprit->thread));
    if (event.ongoing) json.field("ongoing", true);
    if (event.duration_is_lower_bound) json.field("duration_is_lower_bound", true);
    if (const auto& lock = event.monitor ? event.monitor : event.lock) {
      json.field("waits_for", printable(lock->class_name));
      if (lock->owner) json.field("held_by", describe_thread(*lock->owner));
    } else if (event.waits_on) {
      json.field_unless_empty("waits_for", printable(event.waits_on->name));
    }
    json.key("stack").raw(stacks_.get(event.stack, render_stack));
  });
}

bool ChromeTraceWriter::claim_track(const Event& event) {
  if (track_ends_.size() >= kMostTracksRemembered) track_ends_.clear();
  const auto [end, is_new] = track_ends_.try_emplace({event.pid, event.os_thread.tid});
  if (is_new) {
    write_name(event, "process_name", event.process_name);
    if (!event.os_thread.name.empty()) write_name(event, "thread_name", event.os_thread.name);
  }
  // An event gets no place on the track if its thread has unmounted, or if it overlaps the previous slice,
  // since readers drop such slices. A sample would be in the way of the long turn around it.
  if (event.sample || (event.on_carrier && !holds_carrier(event.type)) || event.start < end->second)
    return false;
  end->second = event.end();
  return true;
}

void ChromeTraceWriter::write(const Event& event) {
  if (event.provisional) return;
  const std::string name = slice_name(event);
  if (claim_track(event)) {
    return write_entry(event, "X", name, event.start, [&](JsonText& json) {
      write_microseconds(json, "dur", event.duration);
      write_details(json, event);
    });
  }
  // An asynchronous slice of the process, for which readers make as many tracks as it takes.
  const auto write_id = [&](JsonText& json) {
    json.field("id2", [&] { json.key("local").word(fmt::format("{:#x}", event.id)); });
  };
  write_entry(event, "b", name, event.start, [&](JsonText& json) {
    write_id(json);
    write_details(json, event);
  });
  write_entry(event, "e", name, event.end(), write_id);
}

void ChromeTraceWriter::finish(const Summary& /*summary*/) {
  // Perfetto knows the format by the start of its first entry.
  if (!begun_)
    output_.write(R"([{"ph":"M","name":"process_name","pid":0,"tid":0,"ts":0,"args":{"name":"no events"}})");
  output_.write("]\n");
  output_.flush();
}

}  // namespace pintrace
