#include "scheduling/carrier_group.hpp"

#include <pthread.h>

#include <string>

#include "scheduling/carrier.hpp"
#include "scheduling/stack_overflow.hpp"

namespace green::detail {
namespace {

std::atomic<std::uint64_t> next_group_id{1};

}  // namespace

CarrierGroup::CarrierGroup(const SchedulerOptions& options, void (*entry)())
    : id_(next_group_id++),
      monitors_pin_(options.monitors_pin),
      thread_main_(entry),
      stacks_(options.stack_size),
      timers_(options.carriers),
      poller_(timers_.fd()),
      carriers_(options.carriers),
      idle_(poller_) {
  record_.size = sizeof record_;
  record_.carriers = static_cast<std::uint32_t>(options.carriers);
  std::unique_lock held(mutex_);
  try {
    while (threads_.size() < options.carriers)
      threads_.emplace_back(&CarrierGroup::run_carrier, this, threads_.size());
  } catch (...) {
    start_failure_ = std::current_exception();
  }
  changed_.wait(held, [&] { return started_ == threads_.size(); });
  held.unlock();
  if (start_failure_) {
    join_carriers();
    std::rethrow_exception(start_failure_);
  }
}

CarrierGroup::~CarrierGroup() {
  // Waits for any outside thread that is still in push_shared() after waking our last green thread.
  const std::lock_guard held(mutex_);
}

void CarrierGroup::run_carrier(std::size_t index) {
  std::unique_ptr<StackOverflowReporter> reporter;
  std::exception_ptr failure;
  try {
    pthread_setname_np(pthread_self(), ("carrier-" + std::to_string(index)).c_str());
    reporter = std::make_unique<StackOverflowReporter>();
    carriers_[index] = std::make_unique<Carrier>(*this, index);
  } catch (...) {
    failure = std::current_exception();
  }
  {
    std::unique_lock held(mutex_);
    if (failure) start_failure_ = failure;
    ++started_;
    changed_.notify_all();
    changed_.wait(held, [&] { return started_ == threads_.size(); });
    if (start_failure_) return;
  }
  carriers_[index]->run();
}

void CarrierGroup::append_shared(Task& task) noexcept {
  task.next = nullptr;
  (last_shared_ != nullptr ? last_shared_->next : first_shared_) = &task;
  last_shared_ = &task;
  __atomic_fetch_add(&record_.runnable, 1, __ATOMIC_SEQ_CST);
  idle_.announce_work(/*urgent=*/true);
}

void CarrierGroup::push_shared(Task& task) noexcept {
  const std::lock_guard held(mutex_);
  append_shared(task);
}

bool CarrierGroup::admit(Task& task) noexcept {
  const std::lock_guard held(mutex_);
  if (closed_) return false;
  ++admitted_;
  append_shared(task);
  return true;
}

Task* CarrierGroup::pop_shared(std::size_t most) noexcept {
  const std::lock_guard held(mutex_);
  Task* chain = first_shared_;
  if (chain == nullptr) return nullptr;
  Task* last = chain;
  std::uint64_t count = 1;
  for (; count < most && last->next != nullptr; ++count) last = last->next;
  first_shared_ = std::exchange(last->next, nullptr);
  if (first_shared_ == nullptr) last_shared_ = nullptr;
  __atomic_fetch_sub(&record_.runnable, count, __ATOMIC_SEQ_CST);
  return chain;
}

void CarrierGroup::close() noexcept {
  const std::lock_guard held(mutex_);
  closed_ = true;
  poller_.call();
}

bool CarrierGroup::await_last_thread(Deadline deadline) {
  std::unique_lock held(mutex_);
  return changed_.wait_until(held, deadline.time(), [&] { return stopped_; });
}

void CarrierGroup::join_carriers() {
  std::call_once(joined_, [&] {
    for (std::thread& thread : threads_) thread.join();
    for (auto& carrier : carriers_) carrier.reset();
  });
}

bool CarrierGroup::should_stop() noexcept {
  if (!closed_) return false;
  const std::lock_guard held(mutex_);
  if (!stopped_) {
    // Finished threads are counted before started ones. Every finished thread was started earlier, so equal
    // sums mean that none is left.
    std::uint64_t finished = 0;
    std::uint64_t started = admitted_;
    for (const auto& carrier : carriers_) finished += carrier->finished();
    for (const auto& carrier : carriers_) started += carrier->started();
    if (started != finished) return false;
    stopped_ = true;
    changed_.notify_all();
  }
  poller_.call();  // wakes the next carrier, so that it stops too
  return true;
}

}  // namespace green::detail
