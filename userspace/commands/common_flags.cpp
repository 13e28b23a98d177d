#include "commands/common_flags.hpp"

#include <fmt/format.h>
#include <sstream>

#include "analysis/frames/pasted_frame.hpp"
#include "base/user_path.hpp"
#include "commands/targets.hpp"
#include "commands/values.hpp"

namespace pintrace {

using namespace std::chrono_literals;

namespace {

std::string read_allow_list(const std::string& path) {
  constexpr std::size_t kLargestAllowList = std::size_t{1024} * 1024;
  const auto refusal = [&](const std::string& problem) { return Error(path + problem, ExitStatus::usage); };
  std::string text;
  try {
    text = read_start(open_user_file(path), kLargestAllowList + 1);
  } catch (const PathError& error) {
    throw refusal(fmt::format(": {}; name a file of frame patterns", error.what()));
  }
  if (text.size() > kLargestAllowList) throw refusal(" is larger than 1MiB; name a file of frame patterns");
  if (text.find('\0') != std::string::npos) throw refusal(" is binary or UTF-16; save it as UTF-8");
  return text;
}

}  // namespace

void add_allow_flag(Flags& flags, const char* help, AllowList& allowed) {
  flags.add_list("--allow", "FILE", help, [&](const std::string& list) {
    std::istringstream paths(list);
    for (std::string path; std::getline(paths, path);) allowed.add_lines(read_allow_list(path));
  });
}

void add_verdict_flags(Flags& flags, Patience& patience) {
  flags.add_value("--stuck-after", "TIME", "Work that has not moved for this long is stuck (default: 10s)",
                  [&](const std::string& text) {
                    patience.stuck_after = duration_of_at_least(100ms, text);
                    if (patience.stuck_after > 1h) throw Error("the most is 1h", ExitStatus::usage);
                  });
  add_allow_flag(flags, "Waits that the lines of this file name are normal", patience.allowed);
}

void add_threshold_flags(Flags& flags, TraceOptions& options) {
  options.threshold = 20ms;
  options.busy_threshold = 100ms;
  flags.add_value("--threshold", "TIME", "Shortest wait shown; 0 shows all (default: 20ms)",
                  [&](const std::string& text) { options.threshold = parse_duration(text); });
  flags.add_value("--busy-threshold", "TIME", "Shortest run without yielding shown (default: 100ms)",
                  [&](const std::string& text) { options.busy_threshold = duration_of_at_least(1ms, text); });
}

void add_trace_flags(Flags& flags, TraceOptions& options, std::vector<EventType> events) {
  Target& target = options.target;
  options.events = std::move(events);
  std::vector<std::string_view> defaults;
  defaults.reserve(options.events.size());
  for (const EventType type : options.events) defaults.push_back(name_of(type));

  flags.add_list("-p,--pid", "PID,...", "Trace these processes, each given by its pid or name",
                 [&](const std::string& list) { target.pids = find_targets(list); });
  flags.add_switch("-a,--all", "Trace every process, also those that start later", target.all);
  flags.add_value("--cgroup", "PATH", "The same, within this control group", [&](const std::string& path) {
    if (path.empty()) throw Error("the path is empty; /proc/PID/cgroup shows a process's", ExitStatus::usage);
    target.cgroup = path;
    target.all = true;
  });
  flags.add_command(target.command);
  add_threshold_flags(flags, options);
  add_own_flag(flags, options.own);
  flags.add_list(
      "--events", "LIST",
      fmt::format("Any of {} (default: {})", fmt::join(kEventTypeNames, ", "), fmt::join(defaults, ",")),
      [&](const std::string& list) { options.events = parse_events(list); });
  flags.add_value("-d,--duration", "TIME", "Stop after this long, and leave a command running",
                  [&](const std::string& text) { options.duration = duration_of_at_least(1ms, text); });
  flags.add_value("--buffer-size", "SIZE", "Kernel buffer for each CPU (default: 1MiB to 4MiB)",
                  [&](const std::string& text) { options.ring_size = parse_buffer_size(text); });
  flags.add_switch("-v,--verbose", "Show libbpf's messages and the verifier's log", options.verbose);
}

void add_own_flag(Flags& flags, std::vector<NamePattern>& patterns) {
  flags.add_list("--own", "PATTERN", "Your own package, namespace, file or jar, in place of the guess",
                 [&](const std::string& list) {
                   for (const std::string& text : values_in(with_plain_spaces(list), ","))
                     patterns.emplace_back(text);
                 });
}

void add_format_flags(Flags& flags, FormatOptions& options) {
  flags.add_value("-f,--format", "FORMAT",
                  fmt::format("One of {} (default: text)", fmt::join(kFormatNames, ", ")),
                  [&](const std::string& name) { options.format = parse_format(name); });
  flags.add_value(
      "--sample-interval", "TIME", "perf-script: repeat each event at this interval",
      [&](const std::string& text) { options.sample_interval = duration_of_at_least(10us, text); });
  flags.add_switch("--samples", "json, jfr, chrome-trace: add samples of the waits under the threshold",
                   options.samples);
  flags.add_switch("--no-samples", "perf-script, folded, pprof: leave those out", options.no_samples);
}

void add_output_flag(Flags& flags, std::string& path) {
  flags.add_value("-o,--output", "FILE", "Write here (default: standard output)",
                  [&](const std::string& text) { path = text; });
}

void check_target(const Flags& flags, const Target& target) {
  const int forms = (target.pids.empty() ? 0 : 1) + (target.all ? 1 : 0) + (target.command.empty() ? 0 : 1);
  if (forms == 0) flags.refuse("say what to trace with -p PID, -a or -- COMMAND");
  if (forms > 1) flags.refuse("give only one of -p PID, -a, --cgroup and -- COMMAND");
}

void check_format(const FormatOptions& options) {
  if (options.samples && options.no_samples)
    throw Error("give only one of --samples and --no-samples", ExitStatus::usage);
  if (options.sample_interval && options.format != Format::perf_script)
    throw Error("--sample-interval applies only to perf-script; add -f perf-script", ExitStatus::usage);
}

}  // namespace pintrace
