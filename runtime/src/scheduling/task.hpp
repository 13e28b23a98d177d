#pragma once

#include <pintrace/probes.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <green/detail/body.hpp>
#include <green/detail/spin_lock.hpp>
#include <green/detail/wait_queue.hpp>
#include <map>
#include <memory>
#include <string>

#include "platform/sanitizers.hpp"
#include "platform/system.hpp"

namespace green {
class Monitor;
}

namespace green::detail {

class Carrier;
class CarrierGroup;

inline constexpr std::size_t kCacheLine = 64;

// Where a thread stands between block() and wake().
enum Signal : std::uint32_t { kAwake, kWoken, kAsleepUnmounted, kAsleepOnFutex, kAsleepInPoll };

// What other threads have asked of a thread.
enum Request : std::uint32_t { kInterrupt = 1, kSuspend = 2, kStop = 4, kHalted = 8 };

enum class Permit : std::uint8_t { none, available, awaited };

// Fields that few threads need, allocated on first use.
struct TaskExtras {
  std::map<std::weak_ptr<void>, std::shared_ptr<void>, std::owner_less<>> locals;
  std::size_t locals_after_sweep = 0;
};

// A green thread, or an OS thread that has used the runtime. Tasks are reused but never freed, so a waker
// that comes late causes no more than a spurious wake-up, and a tracer can list them at any moment.
struct alignas(kCacheLine) Task {
  pintrace_thread record{};

  Carrier* carrier = nullptr;     // the latest one; null for an OS thread
  CarrierGroup* group = nullptr;  // null for an OS thread
  std::atomic<std::uint32_t> signal{kAwake};
  std::atomic<std::uint32_t> requests{0};

  // What pins the thread. Only the thread itself uses these.
  std::uint32_t native_frames = 0;
  std::uint32_t critical_sections = 0;
  std::uint32_t declared_pins = 0;
  std::uint32_t monitors_held = 0;
  const char* initializing = nullptr;
  bool monitors_pin = false;
  bool in_listener = false;

  std::atomic<bool> ignores_interrupts{false};
  std::atomic<bool> failure_seen{false};
  std::atomic<Permit> permit{Permit::none};
  SpinLock lock;  // guards removals from record.holds, the joiners, stop_exception, and termination
  std::atomic<std::uint32_t> references{0};
  std::atomic<int> poll_wake_fd{-1};  // a write to it wakes the thread from kAsleepInPoll
  std::atomic<const Monitor*> waiting_on{nullptr};
  std::atomic<const Monitor*> pending_monitor{nullptr};
  WaitQueue joiners;

  Task* next = nullptr;  // in the shared run queue or a free list
  std::byte* stack = nullptr;
  Body body;
  std::string name;
  std::exception_ptr failure;
  std::exception_ptr stop_exception;
  std::unique_ptr<TaskExtras> extras;
  UniqueFd own_wake_fd;  // of an OS thread; it stays open, since a late waker may write to it
  [[no_unique_address]] SanitizerFiber fiber;

  [[nodiscard]] bool is_green() const noexcept { return group != nullptr; }

  [[nodiscard]] std::uint32_t status() const noexcept {
    return __atomic_load_n(&record.status, __ATOMIC_ACQUIRE);
  }
  void set_status(std::uint32_t status) noexcept {
    __atomic_store_n(&record.status, status, __ATOMIC_RELEASE);
  }
  [[nodiscard]] bool is_finished() const noexcept { return status() == PINTRACE_TERMINATED; }

  [[nodiscard]] bool has_request(std::uint32_t any_of) const noexcept {
    return (requests.load() & any_of) != 0;
  }

  // Why the thread could not unmount now; 0 if it could.
  [[nodiscard]] std::uint32_t pin_causes() const noexcept {
    const auto bit_if = [](bool present, pintrace_cause cause) {
      return present ? std::uint32_t{cause} : 0U;
    };
    if ((native_frames | critical_sections | declared_pins) == 0 && initializing == nullptr &&
        !monitors_pin) {
      return 0;
    }
    return bit_if(native_frames != 0, PINTRACE_CAUSE_NATIVE_FRAME) |
           bit_if(initializing != nullptr, PINTRACE_CAUSE_CLASS_INITIALIZER) |
           bit_if(critical_sections != 0, PINTRACE_CAUSE_CRITICAL_SECTION) |
           bit_if(monitors_pin && monitors_held != 0, PINTRACE_CAUSE_MONITOR_HELD) |
           bit_if(declared_pins != 0, PINTRACE_CAUSE_DECLARED);
  }
};

// A task starts with its record, so a lock can store its owner as the address of either.
inline Task* task_of(const pintrace_thread* record) noexcept {
  return reinterpret_cast<Task*>(const_cast<pintrace_thread*>(record));
}

}  // namespace green::detail
