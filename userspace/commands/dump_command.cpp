#include "commands/dump_command.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "base/caller.hpp"
#include "commands/common_flags.hpp"
#include "commands/saved_dumps.hpp"
#include "commands/subcommands.hpp"
#include "commands/targets.hpp"
#include "commands/unless_closed.hpp"
#include "commands/values.hpp"
#include "commands/watch_progress.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/recording/dump_file.hpp"
#include "formats/text/dump_text.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

constexpr Flags::Help kDumpHelp{
    "pintrace dump",
    "Shows where the threads of a process are stuck now, and why. It does not stop the process.",
    R"(Usage: pintrace dump -p PID [OPTIONS]
       pintrace dump --load FILE... [OPTIONS])",
    R"(The exit status is 1 if the process is deadlocked, starved, stuck or paused.
It is 3 if the verdict is waiting: work has not moved, and nothing shows whether it should.
It is 3 too if the verdict is unknown: no problem was found, but something could not be read.
A young wait is watched until it moves or reaches --stuck-after. Ctrl-C gives what is known so far.

Examples:
  sudo pintrace dump -p 4242
  sudo pintrace dump -p 4242 -f json | jq .verdict
  sudo pintrace dump -p 4242 --save incident.rec
  pintrace dump --load incident.rec --all)"};

constexpr std::array<std::string_view, 2> kDumpFormats{"text", "json"};

void check_mode(const Flags& flags, bool load, const std::vector<std::string>& files) {
  if (!load && !files.empty())
    flags.refuse(
        fmt::format("'{}' is no option; name a process with -p, or a recording with --load", files.front()));
  if (!load && flags.was_given("--debug-file"))
    flags.refuse("--debug-file is for --load; take the dump with --save first");
  if (!load) return;
  if (files.empty()) flags.refuse("name the recording after --load");
  for (const char* name : {"--save", "--threshold", "--busy-threshold"}) {
    if (flags.was_given(name))
      flags.refuse(fmt::format("{} is for a live process, and not for --load", name));
  }
}

// A recording's processes may be gone, or of another host, so those have no names to look up.
std::vector<Pid> read_pids(const std::string& list, bool load) try {
  return load ? parse_pids(list) : find_targets(list);
} catch (const Error& error) {
  throw Error(fmt::format("--pid: {}", error.what()), error.status());
}

void check_place_for_evidence(const Flags& flags, const FileOutput& evidence, const FileOutput& output) {
  if (evidence.is_standard_output() && output.is_standard_output())
    flags.refuse("the evidence and the answer cannot share standard output; give --save or --output a file");
  if (isatty(evidence.fd()) == 1) flags.refuse("a recording is not for a terminal; give --save a file");
}

void save_evidence(FileOutput& file, const Dump& dump) {
  file.begin();
  if (!write_dump_recording(file, dump))
    notice(fmt::format("warning: the evidence is too large, so {} has only the dump's findings and lists",
                       file.path()));
}

Dump watch_and_dump(const TraceOptions& options) {
  WatchProgress progress;
  return take_dump(options, all_runtimes(),
                   [&](Nanos watched, Nanos most) { return progress.show(watched, most); });
}

Dump judge_files(const std::vector<std::string>& files, const std::vector<Pid>& pids,
                 const RevisionOptions& options) {
  Revision revision(options);
  Dump dump = load_dump(files, pids, revision);
  revision.finish();
  return dump;
}

}  // namespace

int run_dump(Arguments arguments) {
  TraceOptions options;
  RevisionOptions revisions;
  bool json = false, all = false, load = false;
  std::string targets, path, evidence_path;
  std::vector<std::string> files;
  Flags flags(kDumpHelp);
  flags.add_list("-p,--pid", "PID", "The process, or its name, main class or script",
                 [&](const std::string& list) { targets = list; });
  flags.add_value("--save", "FILE", "Also keep the evidence, as a recording",
                  [&](const std::string& text) { evidence_path = text; });
  flags.add_switch("--load", "Judge the evidence in these recordings anew; needs no root", load);
  flags.add_files(files);
  add_threshold_flags(flags, options);
  add_verdict_flags(flags, revisions.patience);
  add_revision_flags(flags, revisions);
  flags.add_value("-f,--format", "FORMAT", "One of text, json (default: text)",
                  [&](const std::string& name) { json = index_of_name(name, kDumpFormats) == 1; });
  flags.add_switch("--all", "Show every group with its stack, the idle ones too", all);
  add_output_flag(flags, path);
  flags.add_switch("-v,--verbose", "Show libbpf's messages and the verifier's log", options.verbose);
  if (!flags.parse(arguments)) return 0;
  check_mode(flags, load, files);
  if (load) become_caller();
  if (flags.was_given("--pid")) options.target.pids = read_pids(targets, load);
  if (!load && options.target.pids.size() != 1) flags.refuse("name one process with -p PID");
  options.own = revisions.own;
  options.patience = revisions.patience;
  options.names_all_waiters = json || flags.was_given("--save");

  FileOutput output(path);
  if (std::ranges::any_of(files, [&](const std::string& file) { return output.overwrites(file); }))
    flags.refuse("that would overwrite the recording; give --output another file");
  std::optional<FileOutput> evidence;
  if (flags.was_given("--save")) {
    if (!output.is_standard_output() && (evidence_path == path || output.overwrites(evidence_path)))
      flags.refuse("the evidence and the answer cannot share a file; give --save and --output one each");
    check_place_for_evidence(flags, evidence.emplace(evidence_path), output);
  }
  const Dump dump = load ? judge_files(files, options.target.pids, revisions) : watch_and_dump(options);
  if (evidence) save_evidence(*evidence, dump);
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
