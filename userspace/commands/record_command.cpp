#include "commands/record_command.hpp"

#include "commands/common_flags.hpp"
#include "commands/subcommands.hpp"
#include "commands/trace_command.hpp"
#include "commands/values.hpp"
#include "formats/recording/writer.hpp"
#include "formats/text/text_writer.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Flags::Help kRecordHelp{"pintrace record",
                                  "Traces into a file that can be read on any machine, without root.",
                                  R"(Usage: pintrace record -o FILE -p PID[,PID...] [OPTIONS]
       pintrace record -o FILE -a [OPTIONS]
       pintrace record -o FILE [OPTIONS] -- COMMAND...)",
                                  R"(Examples:
  sudo pintrace record -p 4242 -d 5m -o app.rec         then: pintrace report app.rec
  sudo pintrace record -a --max-age 24h -o always.rec   always on, keeping the last day
  ssh host sudo pintrace record -a -d 30s -o - >host.rec)"};

}  // namespace

void add_limit_flags(Flags& flags, RecordingLimits& limits) {
  flags.add_value("--max-size", "SIZE", "Drop the oldest events to keep the file this small",
                  [&](const std::string& text) { limits.max_size = parse_size(text, "16KiB", "1TiB"); });
  flags.add_value("--max-age", "TIME", "Drop events once they are this old",
                  [&](const std::string& text) { limits.max_age = duration_of_at_least(1s, text); });
}

int run_record(Arguments arguments) {
  TraceOptions options;
  RecordingLimits limits;
  std::string path;
  Flags flags(kRecordHelp);
  flags.add_value("-o,--output", "FILE", "Write the recording here; - is standard output",
                  [&](const std::string& text) { path = text; });
  add_limit_flags(flags, limits);
  add_trace_flags(flags, options);
  add_verdict_flags(flags, options.patience);
  if (!flags.parse(arguments)) return 0;
  check_target(flags, options.target);
  if (path.empty()) flags.refuse("say where to write the recording with -o FILE");

  RecordingWriter writer(path, limits);
  options.command_output_to_standard_error = writer.file().is_standard_output();
  options.output_fd = writer.file().fd();
  const TraceResult result = trace(options, all_runtimes(), writer, [&] { writer.begin(); });
  notice(describe_summary(result.summary));
  return exit_status_of(result, options.target);
}

}  // namespace pintrace
