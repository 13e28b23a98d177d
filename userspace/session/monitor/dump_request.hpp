#pragma once

#include <memory>

#include "analysis/frames/own_code.hpp"
#include "analysis/gate/allow_list.hpp"
#include "evidence/kernel_sources.hpp"
#include "runtimes/thread_reader.hpp"
#include "session/monitor/monitoring.hpp"

namespace pintrace {

// A process to be read, and the means to read it.
struct DumpRequest {
  ProcessEvidence start{};  // who it is, and what the kernel has seen of its carriers
  std::unique_ptr<ThreadReader> reader{};
  std::unique_ptr<KernelSources> kernel{};  // null if there is only the process's memory
  OwnCode own{};
  AllowList allowed{};
  MayGoOn may_go_on{};  // may be empty
  // Adds what a trace has learned to the first snapshot. It may be empty too.
  std::function<void(Snapshot&)> recall{};
  bool is_stalled = false;  // holds have the carriers, however briefly so far
  bool names_all_waiters = true;

  // Adds what the user and the kernel know to a snapshot of the reader's.
  void complete(Snapshot& snapshot, const ProcessEvidence& process) {
    if (!own.is_empty()) own.apply(snapshot);
    allowed.apply(snapshot);
    if (kernel) kernel->complete(snapshot, process);
  }
};

}  // namespace pintrace
