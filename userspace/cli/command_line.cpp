#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/values.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kUsage = R"(Usage: pintrace -p PID[,PID...] [OPTIONS]   trace running processes
       pintrace -a [OPTIONS]                trace every process that can be traced
       pintrace [OPTIONS] -- COMMAND...     run a command, and trace it and its children
)";

constexpr std::string_view kExamples = R"(Examples:
  sudo pintrace -p 4242                         pins of 20ms or more, until Ctrl-C
  sudo pintrace -a --threshold 1ms -d 30s       every process, for 30 seconds
  sudo pintrace -f json -o pins.json -- ./app   from the program's start to its end)";

class Help final : public CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\n" + std::string(kUsage);
  }
};

// Adds a flag whose value `store` reads, and puts the flag's name in front of its errors.
CLI::Option* add_value(CLI::App& app, const std::string& names, const std::string& type,
                       const std::string& help, std::function<void(const std::string&)> store) {
  const auto read = [store = std::move(store),
                     flag = names.substr(names.find("--"))](const std::string& value) {
    try {
      store(value);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", flag, error.what()), error.status());
    }
  };
  return app.add_option_function<std::string>(names, read, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

Nanos duration_of_at_least(Nanos shortest, const std::string& text) {
  const Nanos duration = parse_duration(text);
  if (duration >= shortest) return duration;
  throw Error(fmt::format("'{}' is too short; give at least {}", text, format_setting(shortest)),
              ExitStatus::usage);
}

void add_trace_options(CLI::App& app, TraceOptions& options) {
  options.threshold = 20ms;
  options.events = {EventType::pinned, EventType::blocked};
  // CLI11 joins a repeated flag's values with newlines, which separate the items of our lists too.
  add_value(app, "-p,--pid", "PID,...", "Trace these running processes", [&](const std::string& list) {
    options.target.pids = parse_pids(list);
  })->multi_option_policy(CLI::MultiOptionPolicy::Join);
  app.add_flag("-a,--all", options.target.all, "Trace every process, also those that start later");
  add_value(app, "--threshold", "TIME", "Shortest event shown; 0 shows all (default: 20ms)",
            [&](const std::string& text) { options.threshold = parse_duration(text); });
  add_value(app, "--events", "LIST",
            fmt::format("Any of {} (default: pinned,blocked)", fmt::join(kEventTypeNames, ", ")),
            [&](const std::string& list) { options.events = parse_events(list); })
      ->multi_option_policy(CLI::MultiOptionPolicy::Join);
  add_value(app, "-d,--duration", "TIME", "Stop after this long, and leave a command running",
            [&](const std::string& text) { options.duration = duration_of_at_least(1ms, text); });
  add_value(app, "--buffer-size", "SIZE", "Kernel buffer for each CPU (default: 1MiB to 4MiB)",
            [&](const std::string& text) { options.ring_size = parse_buffer_size(text); });
  app.add_flag("-v,--verbose", options.verbose, "Show libbpf's messages and the verifier's log");
}

void add_output_options(CLI::App& app, TraceCommand& command) {
  add_value(app, "-f,--format", "FORMAT",
            fmt::format("One of {} (default: text)", fmt::join(kFormatNames, ", ")),
            [&](const std::string& name) { command.format.format = parse_format(name); });
  add_value(app, "-o,--output", "FILE", "Write here (default: standard output)",
            [&](const std::string& path) { command.output_path = path; });
  add_value(
      app, "--sample-interval", "TIME", "perf-script: repeat each event at this interval",
      [&](const std::string& text) { command.format.sample_interval = duration_of_at_least(10us, text); });
}

void check(const TraceCommand& command) {
  const Target& target = command.trace.target;
  const int forms = (target.pids.empty() ? 0 : 1) + (target.all ? 1 : 0) + (target.command.empty() ? 0 : 1);
  if (forms != 1) {
    throw Error(fmt::format("{} -p PID, -a or -- COMMAND; see pintrace --help",
                            forms == 0 ? "say what to trace with" : "give only one of"),
                ExitStatus::usage);
  }
  if (command.format.sample_interval && command.format.format != Format::perf_script) {
    throw Error("--sample-interval applies only to perf-script; add -f perf-script", ExitStatus::usage);
  }
}

}  // namespace

std::optional<TraceCommand> parse_command_line(std::span<const char* const> arguments) {
  TraceCommand command;
  CLI::App app("Shows which green thread is pinned to its carrier, for how long, and why.", "pintrace");
  app.formatter(std::make_shared<Help>());
  app.footer(std::string(kExamples));
  add_trace_options(app, command.trace);
  add_output_options(app, command);
  app.set_version_flag("-V,--version", "pintrace " PINTRACE_RELEASE);
  app.allow_extras();

  const auto separator = std::ranges::find(arguments, std::string_view("--"));
  if (separator != arguments.end()) command.trace.target.command.assign(separator + 1, arguments.end());
  try {
    app.parse(static_cast<int>(separator - arguments.begin()), arguments.data());
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{}; see pintrace --help", error.what()), ExitStatus::usage);
  }
  if (const auto extras = app.remaining(); !extras.empty()) {
    throw Error(extras.front().starts_with('-')
                    ? fmt::format("unknown option {}; see pintrace --help", extras.front())
                    : fmt::format("unexpected '{}'; list pids as -p PID,PID, and put a command after --",
                                  extras.front()),
                ExitStatus::usage);
  }
  check(command);
  return command;
}

}  // namespace pintrace
