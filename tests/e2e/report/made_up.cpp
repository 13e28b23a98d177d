#include "made_up.hpp"

#include "support/made_up_process.hpp"

using namespace pintrace;
using std::chrono::system_clock;

namespace {

constexpr system_clock::time_point kStart = std::chrono::sys_days(std::chrono::year(2100) / 1 / 5) + 10h;
const Nanos kMonotonicStart = monotonic_now() + (kStart - system_clock::now());

std::shared_ptr<const Stack> stack_of(const std::string& function, int line, const std::string& caller) {
  return std::make_shared<Stack>(Stack{{{"green::sleep_for", "", 0, "app", 0x10, FrameOrigin::runtime},
                                        {function, "src/app.cpp", line, "app", 0x20, FrameOrigin::own},
                                        {caller, "src/server.cpp", 9, "app", 0x30, FrameOrigin::own},
                                        {"green_thread_entry", "", 0, "app", 0x40, FrameOrigin::runtime}}});
}

void move_to(Event& event, Nanos start) {
  static std::uint64_t last_id = 0;
  event.id = ++last_id;
  event.time = kStart + start;
  event.start = kMonotonicStart + start;
}

}  // namespace

Event event_of(const Hold& hold) {
  Event event;
  move_to(event, hold.start);
  event.duration = hold.duration;
  event.pressure = {2, hold.all_held > 0ns ? 2U : 1U, std::nullopt, hold.all_held, 0ns};
  event.pid = hold.pid;
  event.process_name = hold.pid == 42 ? "shop" : "inventory-servi";
  event.thread = {event.id, "worker-" + std::to_string(event.id)};
  event.os_thread = {100 + hold.carrier, "carrier-" + std::to_string(hold.carrier)};
  event.operation = Operation::sleep;
  event.causes = {Cause::native_frame};
  event.reason = "Slept when pinned";
  event.stack = stack_of(hold.function, hold.line, hold.caller);
  return event;
}

Summary summary_of(Nanos elapsed) {
  Summary summary;
  summary.processes = 1;
  summary.threshold = 20ms;
  summary.busy_threshold = 100ms;
  summary.elapsed = elapsed;
  summary.target = "pid 42 (shop)";
  summary.watched = {EventType::pinned, EventType::busy};
  return summary;
}

Dump dump_of(Verdict verdict, Nanos time, const std::string& sentence) {
  Dump dump;
  dump.diagnosis = {kStart + time, 42, "shop", RuntimeKind::green, SchedulerKind::green,
                    verdict,       2,  2,      sentence,           /*follows_stall=*/true};
  dump.findings = {{verdict, 42, sentence}};
  return dump;
}

Dump late_dump(Nanos time, bool is_saturated) {
  made_up::Process process(42);
  process.start.name = "shop";
  process.start.time = kStart + time;
  process.start.follows_stall = true;
  process.start.occupancy_before[0] = {.span = 1s, .capacity = 2s, .has_backlog = is_saturated};
  return made_up::judge(process);
}

std::string record(const std::string& path, const Summary& summary,
                   const std::function<void(recording::Recorder&)>& fill, Nanos start) {
  FileOutput file(path);
  file.begin();
  recording::Recorder recorder(file, {}, kMonotonicStart + start);
  recorder.update(summary_of(0ns), kMonotonicStart + start);
  fill(recorder);
  recorder.finish(summary);
  return path;
}

std::string record(const std::string& path, Nanos elapsed, const std::vector<Hold>& holds) {
  return record(path, summary_of(elapsed), [&](recording::Recorder& recorder) {
    for (const Hold& hold : holds) recorder.add(event_of(hold));
  });
}

std::string record_flood(const std::string& path, std::uint64_t events) {
  std::vector<Event> kinds(300, event_of({0ns, 100us}));
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    kinds[kind].stack =
        stack_of("step_" + std::to_string(kind % 30), 1, "route_" + std::to_string(kind / 30));
    kinds[kind].pressure->carriers = 16;
  }
  return record(path, summary_of(events * 20us + 1s), [&](recording::Recorder& recorder) {
    for (std::uint64_t index = 0; index < events; ++index) {
      Event& event = kinds[index % kinds.size()];
      move_to(event, index * 20us);
      event.os_thread.tid = static_cast<std::uint32_t>(100 + index % 16);
      recorder.add(event);
    }
  });
}

std::string record_named(const std::string& path, const std::string& text) {
  Event event = event_of({1s, 2s});
  event.process_name = event.thread.name = event.os_thread.name = event.reason = text;
  event.monitor = {text, 1, ThreadName{2, text}};
  event.held_monitors = {{text, 1, 0}};
  event.stack = std::make_shared<Stack>(Stack{{{text, text, 1, text}}});
  Dump dump = dump_of(Verdict::starved, 2s, text);
  dump.diagnosis.process_name = text;
  const Frame& frame = event.stack->frames[0];
  dump.findings.assign(2, {Verdict::starved, 42, text, frame, {{text, frame, 42, text}}, text, {text}});
  dump.processes = {{42, text, RuntimeKind::green, Verdict::starved}};
  dump.not_checked = {text};
  Group& group = dump.groups.emplace_back();
  group.count = 1;
  group.threads = {event.thread};
  group.waits_for = {WaitKind::lock, text, 1, event.thread, {}, false};
  group.stack = event.stack;
  group.blame = frame;
  Summary summary = summary_of(4s);
  summary.target = text;
  summary.lost = 1;
  return record(path, summary, [&](recording::Recorder& recorder) {
    recorder.add(event);
    recorder.add(dump);
  });
}

Words report_command(const Words& arguments) {
  return Words{"env", "TZ=UTC", PINTRACE, "report"} + arguments;
}

json json_report(const Words& arguments) {
  return json::parse(run(report_command(Words{"-f", "json"} + arguments)));
}
