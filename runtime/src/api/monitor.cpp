#include <green/error.hpp>
#include <green/monitor.hpp>

#include "api/entrant.hpp"
#include "api/lifecycle.hpp"
#include "api/listeners.hpp"

namespace green {

using detail::Acquisition;
using detail::Entrant;
using detail::Task;
using detail::Wait;

namespace {

// Other threads read the list under the task's lock. Adding an entry is safe without that lock, but removing
// one is not.
void link(Task& self, Acquisition& acquisition) noexcept {
  acquisition.record.next = self.record.holds;
  __atomic_store_n(&self.record.holds, &acquisition.record, __ATOMIC_RELEASE);
}

[[gnu::always_inline]] inline void unlink(Task& self, const Acquisition& acquisition) noexcept {
  const std::lock_guard held(self.lock);
  pintrace_hold** place = &self.record.holds;
  while (*place != &acquisition.record) place = &(*place)->next;
  *place = acquisition.record.next;
}

[[noreturn, gnu::cold]] void throw_not_owner(const char* action, const std::string& name) {
  throw Error(Errc::not_owner, std::string("cannot ") + action + " monitor " + name + " without owning it");
}

}  // namespace

Monitor::Monitor(std::string_view class_name) : lock_(PINTRACE_MONITOR, class_name) {
  frameless_acquisition_.record.size = sizeof frameless_acquisition_.record;
  frameless_acquisition_.record.monitor = &lock_.record();
  frameless_acquisition_.monitor = this;
}

bool Monitor::is_held_by_caller() const { return lock_.owner() == &detail::current_task(); }

[[gnu::always_inline]] inline Task& Monitor::caller_as_owner(const char* action) const {
  Task& self = detail::current_task();
  if (lock_.owner() != &self) throw_not_owner(action, class_name());
  return self;
}

inline bool Monitor::try_enter(Task& self) noexcept {
  if (lock_.try_acquire(self)) {
    ++self.monitors_held;
  } else if (lock_.owner() != &self) {
    return false;
  }
  ++levels_;
  return true;
}

inline void Monitor::enter(Task& self) noexcept {
  if (try_enter(self)) return;
  if (!lock_.acquire_by_spinning(self)) enter_contended(self);
  ++self.monitors_held;
  levels_ = 1;
}

// Callers rely on this order: the state becomes blocked (for a thread that will not unmount), the pending
// monitor is set, the probe fires, and the listener runs.
void Monitor::enter_contended(Task& self) noexcept {
  {
    Wait wait(self, PINTRACE_MONITOR_ENTER, &lock_.record());
    const Monitor* outer_pending = self.pending_monitor.exchange(this);
    Entrant entrant(wait, PINTRACE_ENABLED(monitor_enter_end));
    if (wait.pins() || entrant.traced) lock_.tell_owner_to(wait);
    PINTRACE_FIRE(monitor_enter_start, &self.record, &wait.record());
    detail::tell_listeners(self, [this](MonitorListener& listener) { listener.contended_enter(*this); });
    lock_.acquire_by_waiting(entrant);
    self.pending_monitor.store(outer_pending, std::memory_order_release);
    PINTRACE_FIRE(monitor_enter_end, &self.record, &wait.record());
  }
  // A listener may enter the monitor again.
  levels_ = 1;
  detail::tell_listeners(self, [this](MonitorListener& listener) { listener.contended_entered(*this); });
}

inline void Monitor::exit(Task& self) noexcept {
  if (--levels_ > 0) return;
  --self.monitors_held;
  lock_.release(self);
}

void Monitor::add_frameless_level(Task& self) noexcept {
  if (frameless_levels_++ == 0) link(self, frameless_acquisition_);
}

void Monitor::lock_without_frame() {
  Task& self = detail::current_task();
  detail::checkpoint(self);
  enter(self);
  add_frameless_level(self);
}

bool Monitor::try_lock() {
  Task& self = detail::current_task();
  detail::checkpoint(self);
  if (!try_enter(self)) return false;
  add_frameless_level(self);
  return true;
}

void Monitor::unlock() {
  Task& self = caller_as_owner("unlock");
  if (frameless_levels_ == 0) {
    throw Error(Errc::not_owner,
                "monitor " + class_name() + " is held by a Synchronized scope, not by lock()");
  }
  if (--frameless_levels_ == 0) unlink(self, frameless_acquisition_);
  exit(self);
}

bool Monitor::await_notice(std::optional<Timeout> timeout) {
  Task& self = caller_as_owner("wait on");
  detail::interruptible_checkpoint(self);
  const auto length = timeout ? std::optional(timeout->length()) : std::nullopt;
  detail::tell_listeners(self, [&](MonitorListener& listener) { listener.wait(*this, length); });

  const std::uint64_t levels = std::exchange(levels_, 0);
  const std::uint64_t frameless_levels = std::exchange(frameless_levels_, 0);
  self.waiting_on.store(this, std::memory_order_release);
  if (frameless_levels > 0) unlink(self, frameless_acquisition_);
  --self.monitors_held;
  ++waiting_;

  auto outcome = detail::Outcome::done;
  {
    Wait wait(self, PINTRACE_MONITOR_WAIT, &lock_.record(), timeout ? Deadline(*timeout) : Deadline());
    wait.record().timeout_ns =
        length ? static_cast<std::uint64_t>(std::max<std::int64_t>(length->count(), 1)) : 0;
    Entrant entrant(wait, /*is_traced=*/false);
    if (PINTRACE_ENABLED(monitor_wait_start)) {
      entrant.traced = true;
      pintrace_monitor_wait_start(&self.record, &wait.record());
    }
    lock_.release_and_join_wait_set(entrant);
    const auto notified = [&] { return entrant.granted.load(std::memory_order_acquire); };
    while (!notified() && !wait.interrupted() && !wait.expired()) wait.block_hoping_for(notified);
    // If a notification races with a timeout or an interrupt, the notification wins, so that none is lost.
    // The interrupt then stays pending.
    if (!notified() && lock_.leave_wait_set(entrant)) {
      outcome = wait.interrupted() ? detail::Outcome::interrupted : detail::Outcome::timed_out;
    }
    wait.record().timed_out = outcome == detail::Outcome::timed_out ? 1 : 0;
    wait.show_state(PINTRACE_BLOCKED);
    wait.show_reentering(*this);
    lock_.acquire_by_waiting(entrant);  // also supplies the barrier that block_hoping_for() skipped
    self.pending_monitor.store(nullptr, std::memory_order_release);
    PINTRACE_FIRE(monitor_wait_end, &self.record, &wait.record());
  }

  --waiting_;
  ++self.monitors_held;
  levels_ = levels;
  frameless_levels_ = frameless_levels;
  if (frameless_levels > 0) link(self, frameless_acquisition_);
  self.waiting_on.store(nullptr, std::memory_order_release);
  const bool timed_out = outcome == detail::Outcome::timed_out;
  detail::tell_listeners(self, [&](MonitorListener& listener) { listener.waited(*this, timed_out); });
  return detail::succeeded(self, outcome);
}

void Monitor::notify_one() {
  Task& self = caller_as_owner("notify");
  if (waiting_ > 0) lock_.notify(self, *this, /*all=*/false);
}

void Monitor::notify_all() {
  Task& self = caller_as_owner("notify");
  if (waiting_ > 0) lock_.notify(self, *this, /*all=*/true);
}

// Never inlined, so that the return address is in the code that takes the monitor.
[[gnu::noinline]] Synchronized::Synchronized(Monitor& monitor, SourceLocation location)
    : acquisition_{{sizeof acquisition_.record, 0, nullptr, &monitor.lock_.record(), this,
                    __builtin_return_address(0)},
                   &monitor,
                   location},
      task_(&detail::current_task()) {
  detail::checkpoint(*task_);
  monitor.enter(*task_);
  link(*task_, acquisition_);
}

Synchronized::~Synchronized() {
  unlink(*task_, acquisition_);
  acquisition_.monitor->exit(*task_);
}

void detail::release_abandoned_monitors(Task& self) noexcept {
  while (auto* acquisition = reinterpret_cast<Acquisition*>(self.record.holds)) {
    Monitor& monitor = *acquisition->monitor;
    unlink(self, *acquisition);
    if (acquisition == &monitor.frameless_acquisition_)
      monitor.levels_ -= std::exchange(monitor.frameless_levels_, 0) - 1;
    monitor.exit(self);
  }
}

}  // namespace green
