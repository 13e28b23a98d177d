#pragma once

#include "session/monitor/watch.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace {

// The dump that a process's memory alone gives. The reader stays the caller's. With `is_brief` it is
// that of `pintrace dump`, which watches a young wait for longer than a trace's does.
inline Dump dump_of_reader(std::unique_ptr<ThreadReader>& reader, RuntimeKind runtime,
                           bool is_brief = false) {
  DumpRequest request{.reader = std::move(reader)};
  request.start.runtime = runtime;
  request.start.is_brief = is_brief;
  const Watch watch = watch_process(request);
  reader = std::move(request.reader);
  return make_dump(watch.evidence, *watch.study);
}

}  // namespace pintrace
