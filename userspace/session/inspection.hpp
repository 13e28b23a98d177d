#pragma once

#include <map>

#include "analysis/conclusion.hpp"
#include "analysis/recent_events.hpp"
#include "runtimes/thread_reader.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// A process, and what the kernel has seen of its carriers.
struct DumpRequest {
  Pid pid = 0;
  std::optional<Pid> namespace_pid;
  std::string name;
  RuntimeKind runtime = RuntimeKind::green;
  Nanos threshold{};
  Nanos busy_threshold{};
  std::map<Pid, std::uint64_t> held;  // the pool of each carrier that an event past its threshold holds
  std::vector<std::string> not_checked;
  Nanos time{};
  std::map<std::uint64_t, Occupancy> occupancy{};  // of each pool, up to then
};

// A dump that lacks only its pins and its sentence.
struct Inspection {
  Dump dump;
  Evidence evidence;
  Nanos requested_at{};
  std::map<std::uint64_t, std::size_t> mounted_waits;  // by thread id, the index in the dump's waits
};

// Reads the threads of a live process, more than once, and comes to a verdict.
Inspection inspect(const DumpRequest& request, ThreadReader& reader);
// `pins` are the events that hold the request's carriers.
Dump complete_dump(Inspection inspection, std::vector<Event> pins, const RecentEvents& recent = {});

}  // namespace pintrace
