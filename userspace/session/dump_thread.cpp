#include "session/dump_thread.hpp"

#include "system/process/proc.hpp"

namespace pintrace {

void DumpThread::finish() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

void DumpThread::run() {
  while (auto next = queue_.pop()) {
    DumpJob& job = **next;
    Inspection inspection = inspect(job.request, *std::exchange(job.reader, nullptr));
    // Death ends a stall, and must not pass for a recovery.
    if (inspection.dump.diagnosis.verdict >= Verdict::starved || !is_ending(job.request.pid))
      job.inspection = std::move(inspection);
    reporter_.add_inspected(std::move(*next));
  }
}

}  // namespace pintrace
