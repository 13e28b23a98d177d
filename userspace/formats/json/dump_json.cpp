#include "formats/json/dump_json.hpp"

#include <cmath>

#include "analysis/hangs/wording.hpp"
#include "base/time_of_day.hpp"
#include "formats/json/event_json.hpp"
#include "formats/json/summary_json.hpp"
#include "formats/text/dump_text.hpp"

namespace pintrace {
namespace {

// The fields that all its waiters share.
std::string render_resource(const Resource& resource) {
  std::string text;
  JsonText json(text);
  json.field("waits_for", [&] {
    json.key("kind").word(name_of(resource.kind));
    json.field("name", resource.name.empty() ? name_of(resource.kind) : resource.name);
    if (resource.address != 0) write_address(json, resource.address);
  });
  if (!resource.holder) json.key("held_by").raw("null");
  write_thread(json, "held_by", resource.holder);
  if (resource.holder_has_ended) json.field("holder_has_ended", true);
  write_thread(json, "next_in_line", resource.next_in_line);
  return text;
}

void write_wait(JsonText& json, std::string_view resource, const Waiter& waiter) {
  write_thread(json, "thread", waiter.thread);
  json.raw(resource);
  if (waiter.timed) json.field("timed", true);
  if (waiter.in_deadlock) json.field("deadlocked", true);
}

void write_holder(JsonText& json, const ThreadView& view) {
  write_thread(json, "thread", view.thread);
  json.key("state").word(name_of(view.activity));
  write_held_monitors(json, view.held_monitors);
  json.key("stack").raw(render_json_stack(*view.stack));
  json.field("stack_truncated", view.stack->truncated);
}

void write_group(JsonText& json, const Group& group) {
  json.field("count", group.count);
  json.key("threads").array(group.threads, [&](const ThreadName& thread) {
    json.value([&] {
      json.field("id", thread.id);
      json.field("name", thread.name);
    });
  });
  json.raw(render_resource(group.waits_for));
  json.field("idle", group.idle);
  json.field("moving", group.moving);
  json.field("silent_ns", group.silence);
  if (const auto blame = blame_of(group)) {
    write_frame(json.key("blame"), *blame);
  } else {
    json.key("blame").raw("null");
  }
  json.key("stack").raw(render_json_stack(*group.stack));
  json.field("stack_truncated", group.stack->truncated);
}

void write_carrier_time(JsonText& json, const CarrierTime& time) {
  json.field("pinned_ns", time.pinned);
  json.field("blocked_ns", time.blocked);
  json.field("cpu_ns", time.cpu);
  json.field("runqueue_ns", time.runqueue);
  json.field("paused_ns", time.paused);
  json.field("idle_ns", time.idle);
}

void write_counts(JsonText& json, const Dump& dump) {
  const Diagnosis& diagnosis = dump.diagnosis;
  json.key("type").word("dump");
  json.key("time").word(utc_timestamp(diagnosis.time));
  json.field("pid", diagnosis.pid);
  json.field("namespace_pid", dump.namespace_pid);
  json.field("process", diagnosis.process_name);
  json.key("runtime").word(name_of(diagnosis.runtime));
  json.key("scheduler").word(scheduler_name(diagnosis.runtime, diagnosis.on_loop));
  json.key("verdict").word(name_of(diagnosis.verdict));
  json.field("diagnosis", diagnosis.sentence);
  write_cause(json, dump.blame, dump.chain);
  json.field_unless_empty("advice", dump.advice);
  write_carriers(json, diagnosis);
  if (dump.build) write_jvm(json.key("jvm"), *dump.build);
  if (dump.threads == 0) return;
  json.field("threads", dump.threads);
  if (knows_carriers(diagnosis)) json.field("runnable", dump.runnable);
  json.field("switches_per_second", dump.switches_per_second);
  json.field("watched_ns", dump.watched);
  if (dump.carrier_time) json.field("carrier_time", [&] { write_carrier_time(json, *dump.carrier_time); });
}

}  // namespace

void write_cause(JsonText& json, const std::optional<Frame>& blame, const std::vector<Step>& chain) {
  if (blame) write_frame(json.key("blame"), *blame);
  json.key("chain").array(chain, [&](const Step& step) {
    json.value([&] {
      json.field("text", step.text);
      if (step.frame) write_frame(json.key("frame"), *step.frame);
    });
  });
}

void write_dump_json(Output& output, const Dump& dump) {
  constexpr std::size_t kPiece = std::size_t{64} * 1024;
  std::string text;
  JsonText json(text);
  const auto write_piece = [&] {
    if (text.size() < kPiece) return;
    // Keep the last character: the writer reads it to decide whether a comma comes next.
    output.write(std::string_view(text).substr(0, text.size() - 1));
    text.erase(0, text.size() - 1);
  };
  json.value([&] {
    write_counts(json, dump);
    json.key("groups").array(dump.groups, [&](const Group& group) {
      json.value([&] { write_group(json, group); });
      write_piece();
    });
    json.key("pins").array(dump.pins, [&](const Event& pin) { write_event(json, pin); });
    json.key("recent_sites").array(dump.recent, [&](const RecentSite& site) {
      json.value([&] {
        json.field("percent", std::lround(100 * site.share));
        write_event(json.key("example"), site.example);
      });
    });
    json.key("free_carriers").array(dump.free_carriers, [&](const FreeCarrier& carrier) {
      json.value([&] {
        write_os_thread(json, "carrier", carrier.os_thread);
        write_thread(json, "thread", carrier.thread);
      });
    });
    json.key("waits").array(dump.waits, [&](const WaitGroup& group) {
      const std::string resource = render_resource(group.resource);
      for (const Waiter& waiter : group.waiters) {
        json.value([&] { write_wait(json, resource, waiter); });
        write_piece();
      }
    });
    json.key("holders").array(dump.holders,
                              [&](const ThreadView& view) { json.value([&] { write_holder(json, view); }); });
    json.key("not_checked").array(dump.not_checked, [&](const std::string& part) {
      json.value(std::string_view(part));
    });
  });
  output.write(text += '\n');
}

}  // namespace pintrace
