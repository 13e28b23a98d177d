#include "scheduling/task_pool.hpp"

#include <array>
#include <cstdio>
#include <green/error.hpp>
#include <mutex>

#include "scheduling/printable.hpp"

namespace green::detail {
namespace {

constexpr std::size_t kBatch = 64;
constexpr std::size_t kMostCached = 2048;
constexpr std::size_t kIdBatch = 32;

struct TaskBlock {
  pintrace_thread_block record{};
  std::array<Task, 256> tasks;
};

class SharedTasks {
 public:
  // Returns a chain of `count` tasks.
  Task* take(std::size_t count) {
    const std::lock_guard held(mutex_);
    if (count_ < count) add_block();
    Task* first = free_;
    Task* last = first;
    for (std::size_t i = 1; i < count; ++i) last = last->next;
    free_ = std::exchange(last->next, nullptr);
    count_ -= count;
    return first;
  }

  void give_back(Task& first, Task& last, std::size_t count) noexcept {
    const std::lock_guard held(mutex_);
    last.next = std::exchange(free_, &first);
    count_ += count;
  }

  std::uint64_t take_ids(std::uint64_t count) noexcept { return next_id_.fetch_add(count); }

  std::vector<std::span<Task>> all() {
    const std::lock_guard held(mutex_);
    std::vector<std::span<Task>> spans;
    spans.reserve(blocks_.size());
    for (const auto& block : blocks_) spans.emplace_back(block->tasks);
    return spans;
  }

 private:
  void add_block() {
    TaskBlock* block = blocks_.emplace_back(std::make_unique<TaskBlock>()).get();
    for (auto task = block->tasks.rbegin(); task != block->tasks.rend(); ++task) {
      task->record.size = sizeof task->record;
      task->next = std::exchange(free_, &*task);
    }
    count_ += block->tasks.size();
    block->record = {.size = sizeof block->record,
                     .count = static_cast<std::uint32_t>(block->tasks.size()),
                     .stride = sizeof(Task),
                     .first = &block->tasks.front().record,
                     .next = nullptr};
    pintrace_add_threads(&block->record);
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<TaskBlock>> blocks_;
  Task* free_ = nullptr;
  std::size_t count_ = 0;
  std::atomic<std::uint64_t> next_id_{1};
};

SharedTasks& shared() { return never_destroyed<SharedTasks>(); }

// Being interrupted or stopped is how a thread is asked to end, so it is no failure.
void report_unseen_failure(const Task& task) noexcept {
  const auto report = [&](const char* what) {
    std::fprintf(stderr, "green: thread \"%s\" ended with an exception that nobody joined: %s\n",
                 Printable(task.name).c_str(), Printable(what).c_str());
  };
  try {
    std::rethrow_exception(task.failure);
  } catch (const Error& error) {
    if (error.code() != Errc::interrupted && error.code() != Errc::stopped) report(error.what());
  } catch (const std::exception& error) {
    report(error.what());
  } catch (...) {
    report("(not a std::exception)");
  }
}

}  // namespace

TaskCache::~TaskCache() {
  if (count_ > 0) shed(count_);
}

Task& TaskCache::take() {
  if (free_ == nullptr) {
    free_ = shared().take(kBatch);
    count_ = kBatch;
  }
  --count_;
  return *std::exchange(free_, free_->next);
}

void TaskCache::give_back(Task& task) noexcept {
  task.next = std::exchange(free_, &task);
  if (++count_ > kMostCached) shed(kBatch);
}

void TaskCache::shed(std::size_t count) noexcept {
  Task* first = free_;
  Task* last = first;
  for (std::size_t i = 1; i < count; ++i) last = last->next;
  free_ = last->next;
  count_ -= count;
  shared().give_back(*first, *last, count);
}

std::uint64_t TaskCache::next_id() noexcept {
  if (next_id_ == end_id_) {
    next_id_ = shared().take_ids(kIdBatch);
    end_id_ = next_id_ + kIdBatch;
  }
  return next_id_++;
}

std::vector<std::span<Task>> all_tasks() { return shared().all(); }

Task& new_task(TaskCache* cache, std::string_view name) {
  Task& task = cache != nullptr ? cache->take() : *shared().take(1);
  try {
    if (task.name != name) task.name = name;
  } catch (...) {
    recycle(cache, task);
    throw;
  }
  task.record.id = cache != nullptr ? cache->next_id() : shared().take_ids(1);
  task.record.name = task.name.c_str();
  task.references.store(1, std::memory_order_relaxed);
  return task;
}

void recycle(TaskCache* cache, Task& task) noexcept {
  if (task.failure) {
    if (!task.failure_seen.exchange(false)) report_unseen_failure(task);
    task.failure = nullptr;
  }
  if (task.stop_exception) task.stop_exception = nullptr;
  task.requests.store(0, std::memory_order_relaxed);
  task.permit.store(Permit::none, std::memory_order_relaxed);
  task.carrier = nullptr;
  task.group = nullptr;
  task.monitors_pin = false;
  task.record.scheduler = nullptr;
  task.record.saved = {};
  task.record.stack_top = 0;
  if (cache != nullptr) {
    cache->give_back(task);
  } else {
    shared().give_back(task, task, 1);
  }
}

}  // namespace green::detail
