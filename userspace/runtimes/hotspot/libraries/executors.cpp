#include "runtimes/hotspot/libraries/executors.hpp"

#include <algorithm>

#include "runtimes/hotspot/libraries/containers.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::size_t kMostWorkers = 65'536;

Address executor_of_worker(Objects& objects, Address thread, Address worker) {
  const std::string& name = objects.class_name(worker);
  const bool is_worker = name == "java.util.concurrent.ThreadPoolExecutor$Worker" ||
                                 name.ends_with(".tomcat.util.threads.ThreadPoolExecutor$Worker")
                             ? objects.follow(worker, "thread") == thread
                             : name.ends_with(".jetty.util.thread.QueuedThreadPool$Runner") ||
                                   name.ends_with(".coroutines.internal.LimitedDispatcher$Worker");
  if (is_worker) return objects.follow(worker, "this$0");
  return name.ends_with(".coroutines.internal.LimitedDispatcher") ? worker : 0;
}

// Timers are in a binary heap, so none below one that is not due can be.
struct TimerHeap {
  Address array = 0;
  std::uint32_t first = 0, size = 0;
  std::string_view time;
  Nanos unit{};
  std::int32_t pending_state = 0;
};

void count_due_timers(Objects& objects, const TimerHeap& heap, Nanos now, WorkQueue& queue) {
  constexpr int kMostCounted = 10'000;
  std::vector<std::uint64_t> pending{0};
  for (int steps = 0; !pending.empty() && steps < kMostCounted; ++steps) {
    const std::uint64_t index = pending.back();
    pending.pop_back();
    const Address task = index < heap.size ? objects.element(heap.array, heap.first + index) : 0;
    if (task == 0) continue;
    // Java's times may wrap.
    const auto late = static_cast<std::int64_t>(static_cast<std::uint64_t>(now / heap.unit) -
                                                objects.number<std::uint64_t>(task, heap.time));
    if (late < 0) continue;
    pending.insert(pending.end(), {2 * index + 2, 2 * index + 1});
    if (objects.number<std::int32_t>(task, "state") != heap.pending_state) continue;
    ++queue.backlog;
    queue.overdue =
        std::max(queue.overdue.value_or(Nanos()), std::min(late, Nanos::max() / heap.unit) * heap.unit);
  }
}

WorkQueue read_thread_pool(Objects& objects, Address executor, const JavaClock& clock) {
  WorkQueue found{"ThreadPoolExecutor"};
  const Address queue = objects.follow(executor, "workQueue");
  if (objects.class_name(queue).ends_with(".ScheduledThreadPoolExecutor$DelayedWorkQueue")) {
    if (!clock.nano_time) throw ReadError();
    found.name = "ScheduledThreadPoolExecutor";
    count_due_timers(objects,
                     {objects.follow(queue, "queue"), 0, objects.number<std::uint32_t>(queue, "size"), "time",
                      Nanos(1), 0},
                     *clock.nano_time, found);
  } else {
    found.backlog = length_of_queue(objects, queue);
  }
  // The executor's own count has only the workers that have ended.
  const auto completed = try_read([&] {
    auto sum = objects.number<std::uint64_t>(executor, "completedTaskCount");
    for (const Address worker : items_of(objects, objects.follow(executor, "workers")))
      sum += objects.number<std::uint64_t>(worker, "completedTasks");
    return sum;
  });
  if (completed) found.completed = *completed;
  return found;
}

WorkQueue read_timer(Objects& objects, Address queue, const JavaClock& clock) {
  constexpr std::int32_t kScheduled = 1;
  WorkQueue found{"Timer"};
  count_due_timers(objects,
                   {objects.follow(queue, "queue"), 1, objects.number<std::uint32_t>(queue, "size"),
                    "nextExecutionTime", std::chrono::milliseconds(1), kScheduled},
                   clock.since_1970, found);
  return found;
}

std::uint64_t distance_between(std::uint32_t taken, std::uint32_t added) {
  return static_cast<std::uint64_t>(std::max(static_cast<std::int32_t>(added - taken), 0));
}

// It counts no tasks that end, so those that workers have taken from other queues than their own stand for
// them.
WorkQueue read_fork_join_pool(Objects& objects, Address pool) {
  WorkQueue found{"ForkJoinPool"};
  auto taken = objects.number<std::uint64_t>(pool, "stealCount");
  for (const Address queue : objects.elements(objects.follow(pool, "queues"), kMostWorkers)) {
    const auto base = objects.number<std::uint32_t>(queue, "base");
    found.backlog += distance_between(base, objects.number<std::uint32_t>(queue, "top"));
    taken += objects.follow(queue, "owner") == 0 ? base : objects.number<std::uint32_t>(queue, "nsteals");
  }
  found.completed = taken;
  return found;
}

// Kotlin's compiler makes a volatile field of each atomic one, and from 1.8 of the coroutines on renames it.
std::string_view atomic_field(Objects& objects, Address object, std::string_view old_name,
                              std::string_view new_name) {
  return objects.has(object, new_name) ? new_name : old_name;
}

// Debian's build keeps the boxes.
Address unboxed_reference(Objects& objects, Address object) {
  return object != 0 && objects.class_name(object).ends_with(".atomicfu.AtomicRef")
             ? objects.follow(object, "value")
             : object;
}

std::uint64_t length_of_kotlin_queue(Objects& objects, Address queue) {
  constexpr unsigned kIndexBits = 30;
  const Address core = unboxed_reference(
      objects, objects.follow(queue, atomic_field(objects, queue, "_cur", "_cur$volatile")));
  const auto state =
      objects.unboxed<std::uint64_t>(core, atomic_field(objects, core, "_state", "_state$volatile"));
  return ((state >> kIndexBits) - state) & ((1U << kIndexBits) - 1);
}

WorkQueue read_coroutine_scheduler(Objects& objects, Address scheduler) {
  WorkQueue found{"CoroutineScheduler"};
  for (const char* field : {"globalQueue", "globalCpuQueue", "globalBlockingQueue"}) {
    if (objects.has(scheduler, field))
      found.backlog += length_of_kotlin_queue(objects, objects.follow(scheduler, field));
  }
  Address workers = objects.follow(scheduler, "workers");
  for (int wrappers = 0; wrappers < 2 && objects.has(workers, "array"); ++wrappers)
    workers = objects.follow(workers, "array");
  for (const Address worker : objects.elements(workers, kMostWorkers)) {
    const Address queue = objects.follow(worker, "localQueue");
    const auto index = [&](std::string_view old_name, std::string_view new_name) {
      return objects.unboxed<std::uint32_t>(queue, atomic_field(objects, queue, old_name, new_name));
    };
    const std::uint32_t taken = index("consumerIndex", "consumerIndex$volatile");
    found.backlog += distance_between(taken, index("producerIndex", "producerIndex$volatile"));
    const std::string_view last =
        atomic_field(objects, queue, "lastScheduledTask", "lastScheduledTask$volatile");
    if (unboxed_reference(objects, objects.follow(queue, last)) != 0) ++found.backlog;
  }
  return found;
}

}  // namespace

Address executor_of_thread(Objects& objects, Address thread) {
  const std::string& name = objects.class_name(thread);
  if (name == "java.util.TimerThread") return objects.follow(thread, "queue");
  if (name.ends_with(".coroutines.scheduling.CoroutineScheduler$Worker"))
    return objects.follow(thread, "this$0");
  if (name == "jdk.internal.misc.CarrierThread") return 0;
  if (objects.is_a(thread, "java.util.concurrent.ForkJoinWorkerThread"))
    return objects.follow(thread, "pool");
  const Address task = objects.vm().layout.thread_holder != 0
                           ? objects.follow(objects.follow(thread, "holder"), "task")
                           : objects.follow(thread, "target");
  if (task == 0) return 0;
  if (const Address executor = executor_of_worker(objects, thread, task)) return executor;
  // Many a factory wraps the worker.
  return executor_among(objects, thread, objects.referents(task));
}

Address executor_among(Objects& objects, Address thread, std::span<const Address> at_hand) {
  Address found = 0;
  for (const Address object : at_hand) {
    const Address executor = executor_of_worker(objects, thread, object);
    if (executor != 0 && found != 0 && executor != found) return 0;
    if (executor != 0) found = executor;
  }
  return found;
}

WorkQueue read_work_queue(Objects& objects, Address executor, const JavaClock& clock) {
  if (objects.is_a(executor, ".ThreadPoolExecutor")) return read_thread_pool(objects, executor, clock);
  if (objects.is_a(executor, "java.util.TaskQueue")) return read_timer(objects, executor, clock);
  if (objects.is_a(executor, "java.util.concurrent.ForkJoinPool"))
    return read_fork_join_pool(objects, executor);
  if (objects.is_a(executor, ".CoroutineScheduler")) return read_coroutine_scheduler(objects, executor);
  if (objects.is_a(executor, ".LimitedDispatcher"))
    return {"LimitedDispatcher", length_of_kotlin_queue(objects, objects.follow(executor, "queue"))};
  return {"QueuedThreadPool", length_of_queue(objects, objects.follow(executor, "_jobs"))};
}

}  // namespace pintrace::hotspot
