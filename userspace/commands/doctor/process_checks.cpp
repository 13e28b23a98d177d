#include <fmt/format.h>
#include <pintrace/probes.h>

#include <algorithm>

#include "base/text.hpp"
#include "commands/doctor/checks.hpp"
#include "model/no_sink.hpp"
#include "session/session.hpp"
#include "system/symbols/debug_file.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

class Attached : public std::exception {};

std::string check_access(Pid pid) {
  open_process(pid);
  return fmt::format("pid {} ({}), whose memory can be read", pid, process_name(pid));
}

void attach_and_leave(Pid pid) {
  TraceOptions options;
  options.target.pids = {pid};
  options.events = {EventType::pinned, EventType::blocked};
  options.threshold = options.busy_threshold = 1h;
  NoSink sink;
  try {
    trace(options, sink, [] { throw Attached(); });
  } catch (const Attached&) {
    return;
  }
}

// The files that make the process traceable.
struct Runtimes {
  std::shared_ptr<const MappedFile> jvm;
  std::vector<std::shared_ptr<const MappedFile>> with_probes;
};

Runtimes find_runtimes(Pid pid) {
  Runtimes runtimes;
  FileRegistry registry;
  for (const MapEntry& entry : read_executable_maps(pid).value_or(std::vector<MapEntry>())) {
    const auto file = registry.open(pid, entry);
    if (!file || std::ranges::count(runtimes.with_probes, file) != 0) continue;
    if (base_name(file->path) == "libjvm.so") runtimes.jvm = file;
    if (ElfFile(file->fd).section(PINTRACE_ROOT_SECTION)) runtimes.with_probes.push_back(file);
  }
  return runtimes;
}

std::string describe(const Runtimes& runtimes) {
  std::vector<std::string> parts;
  if (runtimes.jvm) parts.push_back("the JVM in " + runtimes.jvm->path);
  for (const auto& file : runtimes.with_probes) parts.push_back("the probes in " + file->path);
  return fmt::format("attached to {}", fmt::join(parts, " and "));
}

std::string check_names(const MappedFile& file) {
  const ElfFile elf(file.fd);
  const std::string_view name = base_name(file.path);
  if (elf.section(".debug_info")) return fmt::format("{} has functions and lines", name);
  if (find_debug_file(file, elf)) return fmt::format("{} has a separate debug file", name);
  throw Error(
      fmt::format("frames in {} will have {}; build it with -g, or install its debug file where it runs",
                  name, elf.section(".symtab") ? "no lines" : "addresses in place of names"));
}

}  // namespace

void check_process(Findings& findings, Pid pid) {
  if (!findings.examine("process", Health::failed, [&] { return check_access(pid); })) return;
  Runtimes runtimes;
  findings.examine("runtime", Health::failed, [&] {
    attach_and_leave(pid);
    runtimes = find_runtimes(pid);
    return describe(runtimes);
  });
  // JVMs need no such check, since the names of Java frames come from their memory.
  for (const auto& file : runtimes.with_probes)
    findings.examine("names", Health::limited, [&] { return check_names(*file); });
}

}  // namespace pintrace
