#include "scheduling/carrier.hpp"

#include <cxxabi.h>
#include <sys/eventfd.h>

#include <new>

namespace green::detail {
namespace {

thread_local Carrier* this_carrier = nullptr;

// Stacks start at different offsets in their top page, or they would all compete for the same cache sets.
std::size_t stack_colour(const std::byte* stack) noexcept {
  constexpr std::size_t kColours = 31, kSmallestPage = 4096;
  return reinterpret_cast<std::uintptr_t>(stack) / kSmallestPage % kColours * kCacheLine;
}

pintrace_carrier* start_record(const CarrierGroup& group) {
  pintrace_carrier* record = pintrace_carrier_start(&group.record());
  if (record == nullptr) throw std::bad_alloc();
  return record;
}

}  // namespace

Carrier::Carrier(CarrierGroup& group, std::size_t index)
    : group_(group),
      index_(index),
      record_(start_record(group)),
      queue_(*record_, /*has_thieves=*/group.carriers().size() > 1),
      exceptions_(reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())),
      neighbour_mounts_(group.carriers().size()) {}

Carrier::~Carrier() = default;

GREEN_OPAQUE Carrier* Carrier::current() noexcept {
  asm volatile("" ::: "memory");
  return this_carrier;
}

void Carrier::run() noexcept {
  this_carrier = this;
  home_fiber_.start_on_os_thread();
  FloatControl().apply();
  for (;;) {
    Task* next = next_runnable();
    if (next == nullptr) next = search();
    if (next == nullptr) break;
    if (next->stack != nullptr || give_stack(*next)) enter(*next);
  }
  this_carrier = nullptr;
}

GREEN_OPAQUE void Carrier::enter(Task& next) noexcept {
  next.carrier = this;
  pintrace_mount(record_.get(), &next.record);
  home_fiber_.leave_for(next.fiber, /*forever=*/false);
  jump(home_, next.record.saved, this);
  home_fiber_.arrive();
  settle_departed();
}

GREEN_OPAQUE void Carrier::depart(Task& self, Departure departure, std::uint32_t status) noexcept {
  if (exceptions_->caught != nullptr || exceptions_->uncaught != 0 ||
      FloatControl::read() != FloatControl()) {
    return depart_saving_state(self, departure, status);
  }
  Task* next = next_runnable();
  while (next != nullptr && next->stack == nullptr && !give_stack(*next)) next = next_runnable();
  if (next == nullptr && departure == Departure::yield) return pintrace_mount(record_.get(), &self.record);
  departed_ = &self;
  departure_ = departure;
  departed_status_ = status | PINTRACE_UNMOUNTED;
  if (next != nullptr) next->carrier = this;
  pintrace_mount(record_.get(), next != nullptr ? &next->record : nullptr);

  self.fiber.leave_for(next != nullptr ? next->fiber : home_fiber_, departure == Departure::exit);
  Carrier* now = jump(self.record.saved, next != nullptr ? next->record.saved : home_, this);
  self.fiber.arrive();
  now->settle_departed();
}

// The fast switch assumes no exception in flight and the default floating-point modes. A thread for which
// that is not so saves its state on its own stack, and restores it when it is mounted again.
[[gnu::noinline]] void Carrier::depart_saving_state(Task& self, Departure departure,
                                                    std::uint32_t status) noexcept {
  const ExceptionState exceptions = std::exchange(*exceptions_, {});
  const FloatControl control = FloatControl::read();
  FloatControl().apply();
  depart(self, departure, status);
  *self.carrier->exceptions_ = exceptions;
  control.apply();
}

void Carrier::begin_thread(Task& self) noexcept {
  self.fiber.arrive();
  settle_departed();
}

// Runs after a switch. The previous thread is off its stack only now, so another carrier must not be able to
// take it any earlier.
[[gnu::always_inline]] inline void Carrier::settle_departed() noexcept {
  Task* task = std::exchange(departed_, nullptr);
  if (task == nullptr) return;
  if (departure_ == Departure::exit) return retire(*task);
  task->set_status(departed_status_);
  if (departure_ == Departure::sleep) {
    std::uint32_t awake = kAwake;
    if (task->signal.compare_exchange_strong(awake, kAsleepUnmounted)) return;
    task->set_status(std::uint32_t{PINTRACE_RUNNABLE} | PINTRACE_UNMOUNTED);
  }
  enqueue(*task);
}

// A thread gets its stack when it first runs, so a burst of short threads shares a few warm ones.
bool Carrier::give_stack(Task& task) noexcept {
  task.stack = spare_stack_count_ > 0 ? spare_stacks_[--spare_stack_count_] : group_.stacks().take();
  if (task.stack == nullptr) {
    task.failure = std::make_exception_ptr(std::bad_alloc());
    task.body.reset();
    publish_end(task);
    retire(task);
    return false;
  }
  const std::size_t size = group_.stacks().stack_size();
  std::byte* top = task.stack + size - stack_colour(task.stack);
  task.record.stack_top = reinterpret_cast<std::uint64_t>(top);
  task.record.saved = make_context(top, group_.thread_main());
  task.fiber.start_on({task.stack, size});
  return true;
}

void Carrier::retire(Task& task) noexcept {
  if (task.stack != nullptr) {
    task.fiber.destroy();
    if (spare_stack_count_ == spare_stacks_.size()) {
      spare_stack_count_ /= 2;
      group_.stacks().give_back(std::span(spare_stacks_).subspan(spare_stack_count_));
    }
    spare_stacks_[spare_stack_count_++] = std::exchange(task.stack, nullptr);
  }
  if (task.references.fetch_sub(1, std::memory_order_acq_rel) == 1) recycle(&tasks_, task);
  finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Carrier::begin_pin(const Task& self, const pintrace_wait& wait, std::uint32_t causes,
                        const char* phrase) noexcept {
  if (queue_.size() > 0) group_.idle().announce_work(/*urgent=*/true);
  pintrace_pin_begin(record_.get(), &wait, causes, phrase, self.initializing);
}

void wake(Task& task) noexcept {
  switch (task.signal.exchange(kWoken)) {
    case kAsleepUnmounted: {
      task.set_status(std::uint32_t{PINTRACE_RUNNABLE} | PINTRACE_UNMOUNTED);
      Carrier* here = Carrier::current();
      if (here != nullptr && &here->group() == task.group) return here->enqueue(task);
      return task.group->push_shared(task);
    }
    case kAsleepOnFutex:
      return futex_wake(task.signal);
    case kAsleepInPoll:
      eventfd_write(task.poll_wake_fd.load(), 1);
      return;
    default:
      return;
  }
}

void grant(Waiter* chain) noexcept {
  while (chain != nullptr) {
    Waiter* waiter = std::exchange(chain, chain->next);
    Task& task = *waiter->task;
    waiter->granted.store(true, std::memory_order_release);  // from here on the waiter may be gone
    wake(task);
  }
}

void release(Task& task) noexcept {
  if (task.references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  Carrier* here = Carrier::current();
  recycle(here != nullptr ? &here->tasks() : nullptr, task);
}

void publish_end(Task& task) noexcept {
  std::unique_lock held(task.lock);
  task.set_status(PINTRACE_TERMINATED);
  Waiter* joiners = task.joiners.pop_all();
  held.unlock();
  grant(joiners);
}

}  // namespace green::detail
