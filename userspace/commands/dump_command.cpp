#include "commands/dump_command.hpp"

#include "commands/common_flags.hpp"
#include "commands/subcommands.hpp"
#include "commands/targets.hpp"
#include "commands/unless_closed.hpp"
#include "commands/values.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/text/dump_text.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

constexpr Flags::Help kDumpHelp{
    "pintrace dump",
    "Shows where the threads of a process are stuck now, and why. It does not stop the process.",
    "Usage: pintrace dump -p PID [OPTIONS]",
    R"(The exit status is 1 if the process is deadlocked, starved, stuck or paused.
It is 3 if the verdict is unknown: no problem was found, but something could not be read.

Examples:
  sudo pintrace dump -p 4242
  sudo pintrace dump -p 4242 -f json | jq .verdict)"};

constexpr std::array<std::string_view, 2> kDumpFormats{"text", "json"};

}  // namespace

int run_dump(Arguments arguments) {
  TraceOptions options;
  std::vector<Pid>& pids = options.target.pids;
  bool json = false, all = false;
  std::string path;
  Flags flags(kDumpHelp);
  flags.add_list("-p,--pid", "PID", "The process, or its name, main class or script",
                 [&](const std::string& list) { pids = find_targets(list); });
  add_threshold_flags(flags, options);
  add_own_flag(flags, options.own);
  flags.add_value("-f,--format", "FORMAT", "One of text, json (default: text)",
                  [&](const std::string& name) { json = index_of_name(name, kDumpFormats) == 1; });
  flags.add_switch("--all", "Show every group with its stack, the idle ones too", all);
  add_output_flag(flags, path);
  flags.add_switch("-v,--verbose", "Show libbpf's messages and the verifier's log", options.verbose);
  if (!flags.parse(arguments)) return 0;
  if (pids.size() != 1) flags.refuse("name one process with -p PID");

  options.names_all_waiters = json;
  FileOutput output(path);
  const Dump dump = take_dump(options, all_runtimes());
  output.begin();
  unless_closed([&] {
    if (json) {
      write_dump_json(output, dump);
    } else {
      output.write(
          describe_dump(dump, Style(output.wants_colour()), all ? DumpParts::all : DumpParts::usual));
    }
    output.flush();
  });
  return static_cast<int>(exit_status_of(dump.diagnosis.verdict));
}

}  // namespace pintrace
