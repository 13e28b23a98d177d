#include "session/setup.hpp"

#include <algorithm>

namespace pintrace {
namespace {

// A bit for each runtime.
std::uint32_t foretold_layouts(const TraceOptions& options, const Runtimes& runtimes) {
  const std::vector<Pid>& pids = options.target.pids;
  std::uint32_t found = 0;
  for (std::size_t kind = 0; kind < runtimes.size() && pids.empty(); ++kind)
    found |= options.loops || !runtimes[kind]->has_only_loops() ? 1U << kind : 0;
  for (const Pid pid : pids) {
    for (const MapEntry& entry : read_executable_maps(pid).value_or(std::vector<MapEntry>())) {
      for (std::size_t kind = 0; kind < runtimes.size(); ++kind)
        found |= runtimes[kind]->foretells_layout(entry) ? 1U << kind : 0;
    }
  }
  return found;
}

}  // namespace

KernelSettings kernel_settings(const TraceOptions& options, const Runtimes& runtimes, const Scope& scope) {
  // Detaching takes about 0.1 s for each probe, so many processes share theirs.
  constexpr std::size_t kMostAttachedSingly = 4;
  const std::vector<Pid>& pids = options.target.pids;
  std::uint32_t kinds = 0;
  for (const EventType type : options.events) kinds |= 1U << static_cast<unsigned>(type);
  return {.threshold = options.threshold,
          .busy_threshold = options.busy_threshold,
          .every_pin = options.every_pin,
          .kinds = kinds,
          .all_processes = options.target.all,
          .cgroup = scope.cgroup ? scope.cgroup->id() : 0,
          .follow_children = !options.target.command.empty(),
          .probes_per_process = !pids.empty() && pids.size() <= kMostAttachedSingly,
          .layouts = foretold_layouts(options, runtimes),
          .loops = options.loops,
          .ring_size = options.ring_size,
          .verbose = options.verbose,
          .copy_early = std::getenv("PINTRACE_COPY_EARLY") != nullptr,
          .fewest_features = std::getenv("PINTRACE_FEWEST_FEATURES") != nullptr};
}

// Every traced file stays open, and each attachment is two descriptors more.
Inheritance take_over_process() {
  const Inheritance original = Inheritance::of_this_process();
  const rlimit most{original.open_files.rlim_max, original.open_files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  std::signal(SIGPIPE, SIG_IGN);
  return original;
}

}  // namespace pintrace
