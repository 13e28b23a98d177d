#include "runtimes/hotspot/virtual_threads.hpp"

#include <algorithm>

#include "runtimes/thread_reader.hpp"

namespace pintrace::hotspot {

VirtualThreads::VirtualThreads(const Vm& vm, Objects& objects) : vm_(vm), objects_(objects) {
  // The numbers differ between updates, so they are read from the class. RUNNABLE is the early name of two
  // others.
  constexpr auto kStates = std::to_array<std::pair<std::string_view, State>>({{"STARTED", State::runnable},
                                                                              {"RUNNABLE", State::runnable},
                                                                              {"UNPARKED", State::runnable},
                                                                              {"YIELDED", State::runnable},
                                                                              {"UNBLOCKED", State::runnable},
                                                                              {"PARKED", State::waiting},
                                                                              {"WAIT", State::waiting},
                                                                              {"TIMED_PARKED", State::timed},
                                                                              {"TIMED_WAIT", State::timed},
                                                                              {"BLOCKED", State::blocked}});
  for (const auto& [name, state] : kStates) {
    if (const auto number = objects.constant(vm.virtual_thread_class, name)) states_.emplace(*number, state);
  }
  tells_timeouts_ = objects.offset_of(vm.virtual_thread_class, "TIMED_PARKED") != 0;
  if (vm.release.monitors_pin) return;
  // The JVM adds these fields itself, each as the last of its class.
  const Metadata metadata(vm.tables, objects.memory());
  waiter_ = metadata.last_field(vm.virtual_thread_class);
  lock_count_ = metadata.last_field(vm.chunk_class);
}

std::vector<Address> VirtualThreads::list(std::vector<std::string>& not_checked) {
  constexpr std::string_view kContainers = "jdk/internal/vm/ThreadContainers";
  constexpr std::string_view kRoot = "jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer";
  constexpr std::size_t kMost = ThreadReader::kMostThreads;
  NameTable classes = Metadata(vm_.tables, objects_.memory()).find_boot_classes({kContainers, kRoot});
  if (classes.contains(kContainers) && !classes.contains(kRoot))
    not_checked.emplace_back("virtual threads outside executors, since jdk.trackAllThreads is false");
  std::vector<Address> threads =
      objects_.members(objects_.follow_static(classes[std::string(kRoot)], "VTHREADS"), kMost);
  const Address registry = objects_.follow_static(classes[std::string(kContainers)], "CONTAINER_REGISTRY");
  for (const Address reference : objects_.members(registry, kMost)) {
    const Address container = objects_.follow(reference, "referent");
    for (const Address set :
         {objects_.follow(container, "threads"), objects_.follow(container, "virtualThreads"),
          objects_.follow(objects_.follow(container, "flock"), "threads")}) {
      if (set != 0 && threads.size() < kMost)
        std::ranges::copy(objects_.members(set, kMost - threads.size()), std::back_inserter(threads));
    }
  }
  if (threads.size() >= kMost)
    not_checked.push_back("virtual threads after the first " + std::to_string(kMost));
  std::ranges::sort(threads);
  return threads;
}

VirtualThreads::State VirtualThreads::state_of(Address thread) {
  if (objects_.heap().class_of(thread) != vm_.virtual_thread_class) return State::elsewhere;
  const auto found = states_.find(objects_.number<std::int32_t>(thread, "state"));
  return found != states_.end() ? found->second : State::elsewhere;
}

Address VirtualThreads::monitor_awaited_by(Address thread) {
  constexpr Address kWaiterToMonitor = 32;  // after an ObjectWaiter's two links and its two threads
  const Address waiter = waiter_ != 0 ? objects_.memory().value<Address>(thread + waiter_) : 0;
  return waiter != 0 ? objects_.memory().value<Address>(waiter + kWaiterToMonitor) : 0;
}

// They are in the first words of the newest chunk, which are as the heap stores them once a collector has
// seen it.
std::vector<Address> VirtualThreads::frozen_locks_of(Address thread) {
  const Heap& heap = objects_.heap();
  const jvm_layout& layout = vm_.layout;
  std::vector<Address> locked;
  if (lock_count_ == 0 || heap.class_of(thread) != vm_.virtual_thread_class) return locked;
  const Address chunk = heap.follow_field(heap.follow_field(thread, layout.continuation), layout.tail);
  if (heap.class_of(chunk) != vm_.chunk_class) return locked;
  const int count =
      std::min<int>(objects_.memory().value<std::uint8_t>(chunk + lock_count_), JVM_LOCK_STACK_SIZE);
  for (int index = 0; index < count; ++index) {
    const auto offset =
        static_cast<std::uint32_t>(layout.chunk_base + static_cast<std::size_t>(index) * sizeof(Address));
    locked.insert(locked.end(),
                  {objects_.memory().value<Address>(chunk + offset), heap.follow_field(chunk, offset)});
  }
  return locked;
}

}  // namespace pintrace::hotspot
