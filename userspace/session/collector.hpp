#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "session/carrier_watch.hpp"
#include "session/kernel_stacks.hpp"
#include "session/ledger.hpp"
#include "session/process_table.hpp"
#include "session/reporter.hpp"
#include "session/timeline.hpp"
#include "system/kernel/kernel.hpp"
#include "system/process/process_watcher.hpp"

namespace pintrace {

// Brings the kernel's captures and the changes to processes into one order of time, and passes each capture
// on with the process as it then was. It keeps the counts exact.
class Collector {
 public:
  Collector(const KernelSettings& settings, Scope scope, bool attach_per_process, Reporter& reporter);

  Kernel& kernel() { return kernel_; }
  ProcessTable& processes() { return processes_; }
  // Each has an edge when collect() should not wait for its timer.
  [[nodiscard]] std::vector<int> fds() const;

  // Closes the descriptors once everything that their processes have mapped is attached.
  void release_when_attached(std::vector<Fd> held);
  // It fills in the counts of `so_far` for the sink.
  void collect(const Summary& so_far);
  // A fresh look at the carriers of one process, for a dump.
  CarrierWatch::Tally tally(Pid pid);
  void request_dump(Pid pid);
  // Reports what is still open, detaches, and fills in the counts.
  void finish(Summary& summary);

 private:
  using Item = std::variant<Capture, ProcessChange, ProcessCheck, std::vector<Fd>>;

  void add_to_timeline(Capture capture);
  Nanos drain();
  void advance_to(Nanos horizon);
  void report(Capture capture);
  void leave_old_program(const ProcessChange& exec);
  void reload_processes();
  bool copy_open_event(Capture& capture);
  std::vector<Capture> copy_open_events(std::optional<Pid> only);
  void report_long_events();
  void report_open_waits(const std::function<bool(Pid)>& of, Nanos until, bool alive);
  void report_last_events();
  [[nodiscard]] bool is_short(const Capture& capture) const;
  bool count_if_short(const Capture& capture);
  void count(Summary& summary) const;

  Scope scope_;
  Kernel kernel_;
  KernelStacks kernel_stacks_;
  ProcessWatcher watcher_;
  std::vector<std::unique_ptr<Runtime>> runtimes_;
  ProcessTable processes_;
  CarrierWatch carriers_;
  Timeline<Item> timeline_;
  Ledger ledger_;
  Reporter& reporter_;
  KernelCounts own_counts_;
  Nanos released_{};  // the timeline, up to here
  Nanos next_scan_{};
  Nanos next_epoch_{};
};

}  // namespace pintrace
