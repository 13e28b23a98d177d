#include <sched.h>

#include <green/error.hpp>
#include <green/scheduler.hpp>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostCarriers = 4096;
constexpr std::size_t kSmallestStack = std::size_t{16} * 1024;
constexpr std::size_t kLargestStack = std::size_t{1024} * 1024 * 1024;

SchedulerOptions checked(SchedulerOptions options) {
  if (options.carriers > kMostCarriers) {
    throw Error(Errc::invalid_argument, "a scheduler has at most 4096 carriers; pass 0 for one on each CPU");
  }
  if (options.stack_size < kSmallestStack || options.stack_size > kLargestStack) {
    throw Error(Errc::invalid_argument, "stack_size is in bytes, and must be between 16 KiB and 1 GiB");
  }
  if (options.carriers == 0) {
    cpu_set_t cpus{};
    const bool known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    options.carriers =
        known ? static_cast<std::size_t>(CPU_COUNT(&cpus)) : std::thread::hardware_concurrency();
  }
  return options;
}

// Takes a reference to a task that may be unused, or be recycled at any moment.
bool retain_if_in_use(detail::Task& task) noexcept {
  std::uint32_t references = task.references.load();
  while (references != 0 && !task.references.compare_exchange_weak(references, references + 1)) {
  }
  return references != 0;
}

void interrupt_all(const detail::CarrierGroup& group) {
  for (const std::span<detail::Task> block : detail::all_tasks()) {
    for (detail::Task& task : block) {
      if (task.is_finished() || !retain_if_in_use(task)) continue;
      if (!task.is_finished() && task.group == &group) detail::interrupt(task);
      detail::release(task);
    }
  }
}

}  // namespace

Scheduler::Scheduler(SchedulerOptions options)
    : group_(std::make_unique<detail::CarrierGroup>(checked(options), &detail::thread_main)) {}

Scheduler::~Scheduler() { shutdown(); }

std::size_t Scheduler::carriers() const noexcept { return group_->record().carriers; }

Thread Scheduler::start(std::string_view name, void* function, void (*store)(detail::Body&, void*)) {
  detail::Task& spawner = detail::current_task();
  detail::checkpoint(spawner);
  detail::Task& task = detail::new_task(spawner.is_green() ? &spawner.carrier->tasks() : nullptr, name);
  Thread handle(&task);
  store(task.body, function);

  task.group = group_.get();
  task.record.scheduler = &group_->record();
  task.monitors_pin = group_->monitors_pin();
  task.references.store(2, std::memory_order_relaxed);  // the handle's, and the running thread's own
  task.set_status(std::uint32_t{PINTRACE_RUNNABLE} | PINTRACE_UNMOUNTED);
  if (spawner.group == group_.get()) {
    spawner.carrier->start(task);
  } else if (!group_->admit(task)) {
    task.body.reset();
    detail::publish_end(task);
    detail::release(task);
    throw Error(Errc::closed, "the scheduler has been shut down");
  }
  return handle;
}

void Scheduler::shutdown(Deadline interrupt_at) {
  if (detail::current_task().group == group_.get()) {
    throw Error(Errc::deadlock, "a scheduler cannot be shut down by one of its own threads");
  }
  group_->close();
  // The interrupt is repeated, for threads that are spawned late or that catch it and wait again.
  constexpr auto kInterruptInterval = 100ms;
  for (Deadline next = interrupt_at; !group_->await_last_thread(next); next = kInterruptInterval) {
    interrupt_all(*group_);
  }
  group_->join_carriers();
}

}  // namespace green
