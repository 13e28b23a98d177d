#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "commands/common_flags.hpp"
#include "commands/subcommands.hpp"
#include "commands/unless_closed.hpp"
#include "commands/values.hpp"
#include "formats/text/check_text.hpp"
#include "formats/text/junit.hpp"
#include "formats/text/text_stack.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Flags::Help kCheckHelp{
    "pintrace check", "Fails a build that pins a carrier or blocks an event loop, however briefly.",
    R"(Usage: pintrace check [OPTIONS] -- COMMAND...
       pintrace check [OPTIONS] -p PID[,PID...] -d TIME
       pintrace check [OPTIONS] -a -d TIME

Exit status: 0 passed; 1 over the budget, or the command failed; 3 nothing ran, or not everything was seen)",
    R"(Examples:
  sudo pintrace check -- mvn test
  sudo pintrace check -- pytest                              blocking calls in coroutines
  sudo pintrace check --threshold 50ms -- mvn test           accept shorter pins
  sudo pintrace check --allow known-pins.txt --junit pins.xml -- ctest
  sudo pintrace check --max-duration 200ms -p 4242 -d 5m     during a load test)"};

struct CheckCommand {
  TraceOptions trace;
  Budget budget;
  AllowList allowed;
  std::string junit_path;
};

std::optional<CheckCommand> parse_check_command(Arguments arguments) {
  CheckCommand command;
  TraceOptions& trace = command.trace;
  Budget& budget = command.budget;
  Flags flags(kCheckHelp);
  bool strict = false, no_strict = false, loops = false, no_loops = false;
  flags.add_switch("--strict",
                   "Count pins and a loop's blocking calls, however short (default, unless --threshold or "
                   "--max-duration is given)",
                   strict);
  flags.add_switch("--no-strict", "Count all waits from the threshold on, and no others", no_strict);
  flags.add_switch("--loops", "Count what holds the event loops of Netty and asyncio (default)", loops);
  flags.add_switch("--no-loops", "Leave event loops out", no_loops);
  flags.add_value("--max-pins", "N", "Accept this many events (default: 0, unless --max-duration is given)",
                  [&](const std::string& text) { budget.max_events = count_of_at_least(0, text); });
  flags.add_value("--max-duration", "TIME", "Fail if any one event lasts longer",
                  [&](const std::string& text) { budget.max_duration = parse_duration(text); });
  add_allow_flag(flags, "Accept the events that the lines of this file name", command.allowed);
  flags.add_value("--junit", "FILE", "Also write the result as a JUnit report",
                  [&](const std::string& path) { command.junit_path = path; });
  add_trace_flags(flags, trace, {EventType::pinned, EventType::blocked, EventType::long_turn});
  if (!flags.parse(arguments)) return std::nullopt;
  check_target(flags, trace.target);
  if (command.junit_path == "-") flags.refuse("--junit needs a file, since standard output has the verdict");

  if (strict && no_strict) flags.refuse("give only one of --strict and --no-strict");
  if (loops && no_loops) flags.refuse("give only one of --loops and --no-loops");
  trace.loops = !no_loops;
  const bool can_be_strict = std::ranges::any_of(trace.events, [&](EventType type) {
    return type == EventType::pinned || (type == EventType::blocked && trace.loops);
  });
  if (strict && !can_be_strict)
    flags.refuse("--strict is about pins and blocked loops, so add pinned to --events");
  const bool accepts_short_waits = no_strict || flags.was_given("--threshold") || budget.max_duration;
  budget.strict = strict || (can_be_strict && !accepts_short_waits);

  trace.every_pin = budget.strict;
  budget.threshold = trace.threshold;
  budget.busy_threshold = trace.busy_threshold;
  if (budget.max_duration) {
    trace.threshold = std::min(trace.threshold, *budget.max_duration);
    trace.busy_threshold = std::clamp<Nanos>(*budget.max_duration, 1ms, trace.busy_threshold);
  }
  if (!budget.max_events && (!budget.max_duration || budget.strict)) budget.max_events = 0;
  return command;
}

class TallySink final : public EventSink {
 public:
  explicit TallySink(BudgetTally& tally) : tally_(tally) {}

  // An open event is printed at once, because a build that hangs may be killed before there is a verdict.
  void write(const Event& event) override {
    tally_.add(event);
    if (!event.provisional || tally_.allows(event)) return;
    notice(fmt::format("still going on after {} in pid {}: {}, at {}", format_duration(event.duration),
                       event.pid, event.reason, describe_frame(blamed_frame(charged_event(event)))));
  }
  void diagnose(const Dump& dump) override { notice(dump.diagnosis.sentence); }
  void flush() override {}
  void finish(const Summary& /*summary*/) override {}

 private:
  BudgetTally& tally_;
};

std::optional<CommandResult> command_result(const TraceOptions& options, const TraceResult& traced) {
  if (options.target.command.empty()) return std::nullopt;
  const bool time_is_up = options.duration && traced.summary.elapsed >= *options.duration;
  return CommandResult{traced.command_status, !traced.command_status && !time_is_up};
}

}  // namespace

int run_check(Arguments arguments) {
  auto command = parse_check_command(arguments);
  if (!command) return 0;
  std::optional<FileOutput> junit;
  if (!command->junit_path.empty()) junit.emplace(command->junit_path);
  BudgetTally tally(command->budget, std::move(command->allowed));
  TallySink sink(tally);
  command->trace.monitoring = Monitoring::none;
  const TraceResult traced = trace(command->trace, all_runtimes(), sink, [&] {
    if (junit) junit->begin();
  });
  const CheckResult result = tally.result(traced.summary, command_result(command->trace, traced));

  unless_closed([&] {
    FileOutput output("-");
    write_check_text(output, result, Style(output.wants_colour()));
  });
  if (junit) {
    junit.emplace(command->junit_path).begin();  // "mvn clean" may have removed it
    unless_closed([&] { write_junit(*junit, result); });
  }
  constexpr std::array kStatuses{ExitStatus::ok, ExitStatus::found_problem, ExitStatus::cannot_observe};
  return static_cast<int>(kStatuses.at(static_cast<std::size_t>(result.outcome())));
}

}  // namespace pintrace
