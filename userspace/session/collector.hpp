#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "capture/kernel.hpp"
#include "capture/timeline.hpp"
#include "session/ledger.hpp"
#include "session/process_table.hpp"
#include "session/reporter.hpp"
#include "target/process_watcher.hpp"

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
  void collect();
  // Reports what is still open, detaches, and fills in the counts.
  void finish(Summary& summary);

 private:
  using Item = std::variant<Capture, ProcessChange, ProcessCheck, std::vector<Fd>>;

  Nanos drain();
  void advance_to(Nanos horizon);
  void report(Capture capture);
  void reload_processes();
  bool copy_open_event(Capture& capture);
  void report_long_pins();
  void report_open_waits(const std::function<bool(Pid)>& of, bool alive);
  void report_last_pins();
  bool count_if_short(Nanos duration);

  KernelSettings settings_;
  Scope scope_;
  Kernel kernel_;
  ProcessWatcher watcher_;
  std::vector<std::unique_ptr<Runtime>> runtimes_;
  ProcessTable processes_;
  Timeline<Item> timeline_;
  Ledger ledger_;
  Reporter& reporter_;
  KernelCounts own_counts_;
  Nanos next_scan_{};
  Nanos next_epoch_{};
};

}  // namespace pintrace
