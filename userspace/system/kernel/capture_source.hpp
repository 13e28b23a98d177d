#pragma once

#include <functional>
#include <string>
#include <vector>

#include "system/kernel/kernel.hpp"
#include "system/kernel/process_tables.hpp"
#include "system/process/process_watcher.hpp"

namespace pintrace {

struct KernelCounts {
  std::uint64_t lost = 0;
  std::uint64_t classes_unloaded = 0;
  std::uint64_t below_threshold = 0;
  Nanos below_threshold_bound{};
  Nanos below_threshold_time{};
  bool saw_scheduler = false;  // in a process that has ended
};

// What has happened since the last time that anyone asked, in no order.
struct News {
  std::vector<Capture> captures;
  std::vector<ProcessChange> changes;
  Nanos horizon{};  // nothing that ended before it is still to come
};

// The kernel as a session sees it. Tests put saved captures behind it.
class CaptureSource : public Kernel {
 public:
  // Puts a process, given by its pidfd, in scope.
  virtual void follow(const Fd& process) = 0;
  [[nodiscard]] virtual bool is_followed(const Fd& process) const = 0;

  // Each has an edge when drain() should not wait for its timer.
  [[nodiscard]] virtual std::vector<int> fds() const = 0;
  virtual News drain() = 0;

  // The events that are open now, without user memory. Monitor events that probes announced are left out.
  virtual std::vector<Capture> open_events() = 0;
  // Takes away those, if they began by `until` in a process that `of` accepts. They end at `until`.
  virtual std::vector<Capture> take_open_waits(const std::function<bool(Pid)>& of, Nanos until) = 0;
  // What one of a carrier's descriptors is now.
  virtual Read<awaited_object> describe_descriptor(Pid tid, int fd) = 0;
  virtual ProcessTables tables_of(Pid pid) = 0;
  // What holds each carrier. It changes as it is read.
  [[nodiscard]] virtual std::span<const board_entry> board() const = 0;
  // Returns the name of a function of the kernel's.
  virtual std::string function_at(Address address) = 0;
  [[nodiscard]] virtual KernelCounts counts() const = 0;

  // Tracing ends in three steps: no event begins, no open event is reported, no program runs.
  virtual void stop_new_events() = 0;
  virtual std::vector<Capture> close_open_events() = 0;
  virtual void detach() = 0;
};

}  // namespace pintrace
