#pragma once

#include <functional>

#include "session/capture/kernel_stacks.hpp"
#include "session/capture/ledger.hpp"
#include "session/capture/report.hpp"
#include "session/processes/process_table.hpp"

namespace pintrace {

// Turns captures into reports: each event gets one id, however often it is reported, and is counted once. An
// event that stays open is copied from the live process, since the kernel copies only at an event's end.
class OpenEvents {
 public:
  OpenEvents(CaptureSource& kernel, ProcessTable& processes)
      : kernel_(kernel), processes_(processes), kernel_stacks_(kernel) {}

  // For a capture whose turn has come. If the batch is full, it is counted as lost.
  void add(Capture capture, Batch& batch);
  // Announces the events that have been open for a second. All ends before `released` have been added.
  void add_long(Nanos released, Batch& batch);
  // Announces all that hold the job's process, and gives them to the job.
  void add_pins(DumpJob& job, Batch& batch);
  // Ends the monitor events that are open at `until` in the processes that `of` accepts.
  void end_waits(const std::function<bool(Pid)>& of, Nanos until, bool alive, Batch& batch);

  // The end of a trace comes in three steps. Each open event is copied before it is taken from the kernel, so
  // that one which ends meanwhile is not lost.
  void copy_all();
  std::vector<Capture> close_all();
  void abandon_all(Batch& batch);

  void count(Summary& summary) const;

 private:
  struct Copies {
    std::vector<Capture> captures;
    bool complete = false;
  };

  [[nodiscard]] bool is_short(const Capture& capture) const;
  bool count_if_short(const Capture& capture);
  bool copy(Capture& capture);
  bool copy_to_report(Capture& capture);
  Copies copy_open(std::optional<Pid> only);

  CaptureSource& kernel_;
  ProcessTable& processes_;
  KernelStacks kernel_stacks_;
  Ledger ledger_;
  Nanos next_scan_{};  // even if nothing calls for one
  KernelCounts own_counts_;
  std::uint64_t next_sample_id_ = Sample::kFirstId;
};

}  // namespace pintrace
