#pragma once

#include <memory>

#include "diagnosis/waits/study.hpp"
#include "model/verdict.hpp"
#include "session/monitor/dump_request.hpp"

namespace pintrace {

// The evidence of a dump, but for its events, which no verdict depends on.
struct Watch {
  std::shared_ptr<Evidence> evidence;
  std::unique_ptr<Study> study;
  Verdict verdict = Verdict::unknown;
};

// Reads a live process again and again, for as long as the judge needs. It does not throw, since one process
// must not end the tracing of all the others: the evidence then says that nothing was checked.
Watch watch_process(DumpRequest& request);

}  // namespace pintrace
