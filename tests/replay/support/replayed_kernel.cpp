#include "support/replayed_kernel.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "e2e/harness/child.hpp"
#include "system/process/proc.hpp"

namespace pintrace {

ReplayedKernel::ReplayedKernel() {
  chosen.threshold = std::chrono::milliseconds(20);
  chosen.busy_threshold = std::chrono::milliseconds(100);
  chosen.kinds = 1U << KIND_PINNED | 1U << KIND_BLOCKED | 1U << KIND_BUSY;
}

void ReplayedKernel::hold(Pid pid, Pid tid, Nanos since) {
  board_entry& entry = board_.emplace_back();
  entry.pid = pid;
  entry.tid = tid;
  entry.since_ns[KIND_PINNED] = static_cast<std::uint64_t>(since.count());
  capture_header& header = open_.emplace_back().header;
  header.pid = pid;
  header.tid = tid;
  header.start_ns = entry.since_ns[KIND_PINNED];
  header.board_place = static_cast<std::uint16_t>(board_.size());
  header.flags = CAPTURE_ONGOING;
}

// Without BPF. A thread's list of robust mutexes is as far from its pointer as ours is.
std::vector<Address> ReplayedKernel::thread_pointers_of(Pid pid) {
  const auto robust_list_of = [](Pid tid) {
    Address list = 0;
    std::size_t size = 0;
    syscall(SYS_get_robust_list, tid, &list, &size);
    return list;
  };
  const Address distance = reinterpret_cast<Address>(__builtin_thread_pointer()) - robust_list_of(0);
  std::vector<Address> pointers;
  for (const Pid tid : list_threads(pid)) pointers.push_back(robust_list_of(tid) + distance);
  return pointers;
}

void ReplayedKernel::attach_probe(const Probe& probe, const MappedFile& /*file*/, std::optional<Pid> /*pid*/,
                                  Links& /*links*/) {
  if (attaches_to_refuse > 0) {
    --attaches_to_refuse;
    throw system_error("attach to a probe", EMFILE);
  }
  probes.emplace_back(probe.name);
}

void ReplayedKernel::register_carriers(Pid /*pid*/, std::span<const CarrierSeed> carriers) {
  seeds.insert(seeds.end(), carriers.begin(), carriers.end());
}

bool ReplayedKernel::is_followed(const Fd& process) const {
  return process && read_file("/proc/self/fdinfo/" + std::to_string(process.get()))
                            .find("\nPid:\t" + std::to_string(followed) + "\n") != std::string::npos;
}

News ReplayedKernel::drain() {
  next.horizon = horizon.value_or(monotonic_now());
  return std::exchange(next, {});
}

std::vector<Capture> ReplayedKernel::open_events() {
  for (Capture& capture : open_) capture.header.end_ns = static_cast<std::uint64_t>(monotonic_now().count());
  return open_;
}

std::vector<Capture> ReplayedKernel::close_open_events() {
  std::vector<Capture> closed = open_events();
  open_.clear();
  return closed;
}

}  // namespace pintrace
