#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "commands/doctor/checks.hpp"
#include "model/no_sink.hpp"
#include "runtimes/list/all_runtimes.hpp"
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
    trace(options, all_runtimes(), sink, [] { throw Attached(); });
  } catch (const Attached&) {
    return;
  }
}

// A file that makes the process traceable.
struct RuntimeFile {
  std::size_t runtime = 0;
  std::shared_ptr<const MappedFile> file;
};

// Asks each runtime about each file alone.
std::vector<RuntimeFile> find_runtime_files(Pid pid) {
  std::vector<RuntimeFile> found;
  const Runtimes runtimes = all_runtimes();
  FileRegistry registry;
  for (const MapEntry& entry : read_executable_maps(pid).value_or(std::vector<MapEntry>())) {
    const auto file = registry.open(pid, entry);
    if (!file || std::ranges::count(found, file, &RuntimeFile::file) != 0) continue;
    const ProcessView view{
        pid, AddressSpace().with({entry.start, entry.end, file->load_bias(entry).value_or(0), file, {}}),
        std::make_shared<LiveMemory>(pid)};
    for (std::size_t runtime = 0; runtime < runtimes.size(); ++runtime) {
      if (runtimes[runtime]->recognize(view) != Match::no) found.push_back({runtime, file});
    }
  }
  return found;
}

std::string describe(const std::vector<RuntimeFile>& files) {
  constexpr std::array<std::string_view, RUNTIME_COUNT> kWhat{"probes", "JVM", "Python"};
  std::vector<std::string> parts;
  parts.reserve(files.size());
  for (const auto& [runtime, file] : files)
    parts.push_back(fmt::format("the {} in {}", kWhat.at(runtime), file->path));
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
  std::vector<RuntimeFile> files;
  findings.examine("runtime", Health::failed, [&] {
    attach_and_leave(pid);
    files = find_runtime_files(pid);
    return describe(files);
  });
  // JVMs and Python need no such check, since the names of their frames come from their memory.
  for (const RuntimeFile& found : files) {
    if (found.runtime == RUNTIME_WITH_PROBES)
      findings.examine("names", Health::limited, [&] { return check_names(*found.file); });
  }
}

}  // namespace pintrace
