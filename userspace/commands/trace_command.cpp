#include "commands/trace_command.hpp"

#include "commands/common_flags.hpp"
#include "commands/subcommands.hpp"
#include "formats/text/text_writer.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

constexpr Flags::Help kTraceHelp{
    "pintrace", "Shows what pins a green thread or blocks an event loop, for how long, and why.",
    R"(Usage: pintrace -p PID[,PID...] [OPTIONS]   trace running processes
       pintrace -a [OPTIONS]                trace every process that can be traced
       pintrace [OPTIONS] -- COMMAND...     run a command, and trace it and its children

Subcommands, each with its own --help:
  top      every process on this host, the worst first
  dump     who holds the carriers now, and why
  record   trace into a file
  report   rank the sites in recordings
  export   convert a recording for other tools
  check    fail a build that pins
  serve    keep watching, and serve Prometheus metrics
  doctor   check the kernel, the privileges and a target)",
    R"(Examples:
  sudo pintrace top                             which process is in trouble
  sudo pintrace -p 4242                         pins of 20ms or more, until Ctrl-C
  sudo pintrace dump -p 4242                    why a service hangs
  sudo pintrace -a --threshold 1ms -d 30s       every process, for 30 seconds
  sudo pintrace -f json -o pins.json -- ./app   from the program's start to its end)"};

}  // namespace

std::optional<TraceCommand> parse_trace_command(Arguments arguments) {
  TraceCommand command;
  Flags flags(kTraceHelp);
  add_trace_flags(flags, command.trace);
  add_verdict_flags(flags, command.trace.patience);
  add_format_flags(flags, command.format);
  add_output_flag(flags, command.output_path);
  if (!flags.parse(arguments)) return std::nullopt;
  check_target(flags, command.trace.target);
  check_format(command.format);
  return command;
}

int exit_status_of(const TraceResult& result, const Target& target) {
  const int status = result.command_status.value_or(0);
  const bool partly_blind = result.summary.skipped > 0 && !target.all;
  return status == 0 && partly_blind ? static_cast<int>(ExitStatus::cannot_observe) : status;
}

int run_trace(Arguments arguments) {
  auto command = parse_trace_command(arguments);
  if (!command) return 0;
  FileOutput output(command->output_path);
  const bool text = command->format.format == Format::text;
  command->trace.command_output_to_standard_error = !text && output.is_standard_output();
  command->trace.output_fd = output.fd();
  const auto writer = make_writer(command->format, output);
  const TraceResult result = trace(command->trace, all_runtimes(), *writer, [&] { output.begin(); });
  // The summary, with any loss, goes to standard error unless the user already sees it in the text.
  if (!text || !output.is_standard_output()) notice(describe_summary(result.summary));
  return exit_status_of(result, command->trace.target);
}

}  // namespace pintrace
