#include "session/setup.hpp"

#include <algorithm>

#include "runtimes/hotspot/hotspot_runtime.hpp"

namespace pintrace {

KernelSettings kernel_settings(const TraceOptions& options, const Scope& scope) {
  std::uint32_t kinds = 0;
  for (const EventType type : options.events) kinds |= 1U << static_cast<unsigned>(type);
  return {.threshold = options.threshold,
          .busy_threshold = options.busy_threshold,
          .kinds = kinds,
          .all_processes = options.target.all,
          .cgroup = scope.cgroup ? scope.cgroup->id() : 0,
          .follow_children = !options.target.command.empty(),
          .jvms = options.target.pids.empty() || std::ranges::any_of(options.target.pids, hotspot::is_jvm),
          .ring_size = options.ring_size,
          .verbose = options.verbose,
          .copy_early = std::getenv("PINTRACE_COPY_EARLY") != nullptr};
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
