#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frames/name_pattern.hpp"
#include "analysis/gate/patience.hpp"
#include "base/time.hpp"
#include "model/sink.hpp"
#include "runtimes/runtime.hpp"
#include "session/monitor/monitoring.hpp"
#include "session/remote.hpp"

namespace pintrace {

// Exactly one of the three is set.
struct Target {
  std::vector<Pid> pids;
  bool all = false;
  std::string cgroup;  // narrows `all` to a control group and those below it
  std::vector<std::string> command;
};

struct TraceOptions {
  Target target;
  Nanos threshold{};
  Nanos busy_threshold{};
  bool every_pin = false;  // whatever the threshold
  bool loops = true;
  std::vector<NamePattern> own;  // which code is the user's, in place of the guess
  Patience patience;
  std::optional<Nanos> duration;
  std::vector<EventType> events;
  std::size_t ring_size = 0;  // 0 chooses
  Monitoring monitoring = Monitoring::usual;
  bool names_all_waiters = true;  // in a dump
  bool verbose = false;
  bool command_output_to_standard_error = false;
  int output_fd = -1;  // tracing ends when its reader has gone
  Remote* remote = nullptr;
};

struct TraceResult {
  Summary summary;
  std::optional<int> command_status;  // if the command's end is what ended the trace
};

// Traces until the target exits, the duration is over, or SIGINT or SIGTERM comes. Calls `on_attached` once
// nothing can keep it from starting, before the first event.
TraceResult trace(const TraceOptions& options, const Runtimes& runtimes, EventSink& sink,
                  const std::function<void()>& on_attached);

// Watches the one process of `options.target` for as long as it takes to tell what holds its carriers.
// `may_go_on` is called from another thread after each snapshot.
Dump take_dump(const TraceOptions& options, const Runtimes& runtimes, const MayGoOn& may_go_on);

}  // namespace pintrace
