#include "runtimes/hotspot/threads/scheduler.hpp"

#include <algorithm>

namespace pintrace::hotspot {

constexpr std::size_t kMostQueues = 65'536;

bool has_spare(Objects& objects, const Memory& memory, Address carrier, Address its_class) {
  const std::uint32_t flag = objects.offset_of(its_class, "blocking");
  const std::uint32_t offset = flag != 0 ? flag : objects.offset_of(its_class, "compensating");
  return offset != 0 && memory.require<std::uint8_t>(carrier + offset) != 0;
}

std::vector<Address> read_queued_tasks(const Vm& vm, Objects& objects) {
  constexpr std::size_t kLongestQueue = std::size_t{1} << 24U;
  std::vector<Address> tasks;
  const Address pool = objects.follow_static(vm.virtual_thread_class, "DEFAULT_SCHEDULER");
  for (const Address queue : objects.elements(objects.follow(pool, "queues"), kMostQueues)) {
    if (tasks.size() < kLongestQueue &&
        objects.number<int>(queue, "top") != objects.number<int>(queue, "base"))
      std::ranges::copy(objects.elements(objects.follow(queue, "array"), kLongestQueue),
                        std::back_inserter(tasks));
  }
  std::ranges::sort(tasks);
  return tasks;
}

std::vector<Load> read_loads(const Vm& vm, Objects& objects) {
  if (!vm.is_initialized(objects.memory(), vm.virtual_thread_class)) return {};
  const Address pool = objects.follow_static(vm.virtual_thread_class, "DEFAULT_SCHEDULER");
  const auto parallelism = objects.number<std::uint16_t>(pool, "parallelism");
  if (parallelism == 0) throw ReadError();
  // The top of `ctl` counts the workers that are active, and below that all that there are. One with a
  // spare is not active, and the pool starts or wakes another only while fewer than its parallelism are.
  const auto control = objects.number<std::uint64_t>(pool, "ctl");
  const int active = static_cast<std::int16_t>(control >> 48U);
  const auto workers = static_cast<std::uint16_t>(control >> 32U);
  Load load{.scheduler = SchedulerKind::virtual_threads, .carriers = parallelism, .may_miss_wake_ups = true};
  for (const Address queue : objects.elements(objects.follow(pool, "queues"), kMostQueues)) {
    const auto taken = objects.number<std::uint32_t>(queue, "base");
    load.runnable += static_cast<std::uint64_t>(
        std::max(static_cast<std::int32_t>(objects.number<std::uint32_t>(queue, "top") - taken), 0));
    load.switches += taken;
    if (workers <= parallelism) continue;
    const Address owner = objects.follow(queue, "owner");
    load.carriers +=
        owner != 0 && has_spare(objects, objects.memory(), owner, objects.class_of(owner)) ? 1 : 0;
  }
  load.carriers = std::min<std::uint32_t>(load.carriers, std::max(workers, parallelism));
  load.idle = static_cast<std::uint32_t>(std::clamp<int>(parallelism - active, 0, parallelism));
  return {load};
}

}  // namespace pintrace::hotspot
