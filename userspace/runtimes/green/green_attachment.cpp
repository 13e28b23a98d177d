#include "runtimes/green/green_attachment.hpp"

#include <algorithm>

#include "bpf/runtimes/green_copy.h"
#include "runtimes/green/green_threads.hpp"
#include "runtimes/green/records.hpp"
#include "system/arch/system_calls.hpp"
#include "system/process/copier.hpp"

namespace pintrace::green {
namespace {

bool is_still_open(const capture_header& header, const Memory& live) {
  if (header.kind == KIND_PINNED) {
    return live.read<std::uint64_t>(header.subject + offsetof(pintrace_carrier, pin_sequence)) ==
           header.sequence;
  }
  if (header.kind == KIND_BLOCKED) return count_of_sleeps(header.pid, header.tid) == header.sequence;
  return live.read<Address>(header.thread + offsetof(pintrace_thread, wait)) == header.subject;
}

// All zero if the thread is running.
capture_registers registers_of(const Capture& capture, const Memory& live) {
  const capture_header& header = capture.header;
  if (!capture.has(CAPTURE_NO_REGISTERS)) return header.registers;
  const auto thread = capture.holds_carrier() ? Absent() : live.read<pintrace_thread>(header.thread);
  if (!thread || (thread->status & PINTRACE_UNMOUNTED) == 0) return {};
  return {thread->saved.pc, thread->saved.sp, thread->saved.fp};
}

short_pin_sums short_pins_of(const Memory& live, Address carrier) {
  const auto sums = live.read<pintrace_short_pins>(carrier + offsetof(pintrace_carrier, short_pins));
  return sums ? short_pin_sums{sums->count + 1, sums->total_ns + 1} : short_pin_sums{};
}

}  // namespace

bool GreenAttachment::set_roots(const std::set<Address>& roots) {
  const bool has_new = !std::ranges::includes(roots_, roots);
  roots_.assign(roots.begin(), roots.end());
  return has_new;
}

// A carrier's record is read again once the kernel watches it, so that no pin or sleep can slip in between.
FoundCarriers GreenAttachment::find_carriers() {
  const auto read_ns = static_cast<std::uint64_t>(monotonic_now().count());
  const auto carriers = read_carriers(*live_, roots_);
  if (!carriers) return {.seeds = {}, .complete = false};
  FoundCarriers found;
  const std::set<Pid> watched = std::exchange(registered_, {});
  for (const auto& [address, carrier] : *carriers) {
    const bool is_watched = watched.contains(carrier.tid);
    const bool could_block = is_watched && carrier.mounted != nullptr && carrier.pin_sequence % 2 == 0;
    found.seeds.push_back({carrier.tid,
                           {.subject = address,
                            .pool = address_of(carrier.scheduler),
                            .pin_sequence = carrier.pin_sequence,
                            .pin_start_ns = carrier.pin_start_ns,
                            .read_ns = read_ns,
                            .thread_id = live_->read_or_zero<pintrace_thread>(address_of(carrier.mounted)).id,
                            .short_pins = short_pins_of(*live_, address),
                            .sleeps = 0,
                            .identity = 0,
                            .operation = could_block ? OPERATION_NATIVE : OPERATION_NONE,
                            .runtime = RUNTIME_GREEN,
                            .role = ROLE_CARRIER,
                            .loop = {}}});
    found.complete &= is_watched;
    registered_.insert(carrier.tid);
  }
  return found;
}

Read<std::vector<Load>> GreenAttachment::read_loads() { return green::read_loads(*live_, roots_); }

bool GreenAttachment::copy_open_event(Capture& capture) {
  capture_header& header = capture.header;
  const PagedMemory paged(*live_);
  const capture_registers registers = registers_of(capture, paged);
  MemoryImage image = capture.memory;
  Copier copier(paged, image);
  if (header.kind == KIND_PINNED) {
    copy_green_pin(&copier, header.subject, registers.sp);
  } else if (capture.holds_carrier()) {
    copy_green_mounted(&copier, header.subject, registers.sp);
  } else {
    copy_green_monitor_wait(&copier, header.subject, header.thread, registers.sp);
  }
  if (!is_still_open(header, *live_)) return false;
  header.registers = registers;
  if (capture.has(CAPTURE_NO_REGISTERS)) header.link_register = 0;
  capture.memory = std::move(image);
  return true;
}

std::optional<int> GreenAttachment::awaited_descriptor(const Capture& capture) {
  const capture_header& header = capture.header;
  if (capture.has(CAPTURE_NO_REGISTERS)) return std::nullopt;
  if (capture.has(CAPTURE_HAS_FD)) return header.awaited_fd;
  const bool polls = is_poll(header.system_call);
  const auto fd = polls && header.arguments[1] - 1 < MOST_POLLED_IN_PIN
                      ? live_->read<int>(header.arguments[0])
                      : Absent();
  return fd ? std::optional(*fd) : std::nullopt;
}

std::unique_ptr<ThreadReader> GreenAttachment::thread_reader(const ProcessView& process) const {
  return make_thread_reader(process.live, roots_, process.space);
}

}  // namespace pintrace::green
