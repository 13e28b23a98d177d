#pragma once

#include <map>

#include "analysis/hangs/conclusion.hpp"
#include "analysis/recent_events.hpp"
#include "runtimes/thread_reader.hpp"
#include "session/dump_request.hpp"

namespace pintrace {

// A dump that lacks only its pins and its sentence.
struct Inspection {
  Dump dump;
  Evidence evidence;
  Nanos requested_at{};
  Occupancy before_request;
  bool is_brief = false;
  bool has_one_scheduler = false;
  std::map<std::uint64_t, std::size_t> mounted_waits;  // by thread id, the index in the dump's waits
};

// Reads the threads of a live process, more than once, and comes to a verdict.
Inspection inspect(DumpRequest request, ThreadReader& reader);
// `pins` are the events that hold the request's carriers.
Dump complete_dump(Inspection inspection, std::vector<Event> pins, const RecentEvents& recent = {});

}  // namespace pintrace
