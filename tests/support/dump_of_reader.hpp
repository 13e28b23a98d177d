#pragma once

#include "session/monitor/watch.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace {

// The dump that a process's memory alone gives. The reader stays the caller's.
inline Dump dump_of_reader(std::unique_ptr<ThreadReader>& reader, RuntimeKind runtime) {
  DumpRequest request{.reader = std::move(reader)};
  request.start.runtime = runtime;
  const Watch watch = watch_process(request);
  reader = std::move(request.reader);
  return make_dump(watch.evidence, *watch.study);
}

}  // namespace pintrace
