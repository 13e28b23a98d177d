#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "scheduling/task.hpp"

namespace green::detail {

// One OS thread's share of the free tasks and of the unused ids.
class TaskCache {
 public:
  TaskCache() = default;
  TaskCache(const TaskCache&) = delete;
  TaskCache& operator=(const TaskCache&) = delete;
  ~TaskCache();

  Task& take();
  void give_back(Task& task) noexcept;
  std::uint64_t next_id() noexcept;

 private:
  void shed(std::size_t count) noexcept;

  Task* free_ = nullptr;
  std::size_t count_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t end_id_ = 0;
};

// Returns a task with a new id and one reference. `cache` is the calling carrier's, or null.
Task& new_task(TaskCache* cache, std::string_view name);
// Takes back a task that nothing refers to any more.
void recycle(TaskCache* cache, Task& task) noexcept;

// Every task that exists, in use or not.
std::vector<std::span<Task>> all_tasks();

}  // namespace green::detail
