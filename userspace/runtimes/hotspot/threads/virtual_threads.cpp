#include "runtimes/hotspot/threads/virtual_threads.hpp"

#include <algorithm>

#include "bpf/runtimes/hotspot_pointers.h"

namespace pintrace::hotspot {

// The numbers differ between updates, so they are read from the class. RUNNABLE is the early name of two
// others.
void VirtualThreads::read_states() {
  constexpr auto kStates = std::to_array<std::pair<std::string_view, State>>({{"NEW", State::none},
                                                                              {"TERMINATED", State::ended},
                                                                              {"STARTED", State::runnable},
                                                                              {"RUNNABLE", State::runnable},
                                                                              {"UNPARKED", State::runnable},
                                                                              {"YIELDED", State::runnable},
                                                                              {"UNBLOCKED", State::runnable},
                                                                              {"PARKED", State::parked},
                                                                              {"WAIT", State::in_object_wait},
                                                                              {"TIMED_PARKED", State::timed},
                                                                              {"TIMED_WAIT", State::timed},
                                                                              {"BLOCKED", State::blocked}});
  std::map<std::int32_t, State> states;
  for (const auto& [name, state] : kStates) {
    const auto number = objects_.constant(vm_.virtual_thread_class, name);
    if (number && !states.emplace(*number, state).second) throw ReadError();
    // Without these, a thread that waits would pass for one that runs.
    const bool needed = state == State::parked || (state == State::blocked && !vm_.monitors_pin);
    if (!number && needed) throw ReadError();
  }
  states_ = std::move(states);
}

bool VirtualThreads::tracks_all() const {
  const Memory& memory = objects_.memory();
  return !vm_.is_initialized(memory, vm_.virtual_thread_class) ||
         !vm_.is_initialized(memory, vm_.containers_class) ||
         vm_.is_initialized(memory, vm_.root_container_class);
}

std::vector<Address> VirtualThreads::list(std::size_t most, Slice slice) {
  std::vector<Address> threads;
  const auto add = [&](Address set) {
    if (set == 0) throw ReadError();
    if (threads.size() < most)
      std::ranges::copy(objects_.members(set, most - threads.size(), slice), std::back_inserter(threads));
  };
  if (vm_.is_initialized(objects_.memory(), vm_.root_container_class))
    add(objects_.follow_static(vm_.root_container_class, "VTHREADS"));
  if (!vm_.is_initialized(objects_.memory(), vm_.containers_class)) return threads;
  const Address registry = objects_.follow_static(vm_.containers_class, "CONTAINER_REGISTRY");
  if (registry == 0) throw ReadError();
  for (const Address reference : objects_.members(registry, most)) {
    const Address container = objects_.follow(reference, "referent");
    if (container == 0) continue;
    if (objects_.has(container, "flock")) {
      add(objects_.follow(objects_.follow(container, "flock"), "threads"));
    } else if (objects_.has(container, "virtualThreads")) {
      // A pool makes this set for its first virtual thread.
      if (const Address set = objects_.follow(container, "virtualThreads")) add(set);
    } else {
      add(objects_.follow(container, "threads"));
    }
  }
  std::ranges::sort(threads);
  return threads;
}

VirtualThreads::State VirtualThreads::state_of(Address thread) {
  constexpr std::int32_t kSuspended = 1 << 8;  // by a debugger; it goes with any state
  if (objects_.class_of(thread) != vm_.virtual_thread_class) {
    if (!objects_.has(thread, "tid")) throw ReadError();
    return State::none;
  }
  if (states_.empty()) read_states();
  const auto found = states_.find(objects_.number<std::int32_t>(thread, "state") & ~kSuspended);
  return found != states_.end() ? found->second : State::running;
}

bool VirtualThreads::is_overdue(Address thread, const std::function<std::span<const Address>()>& queued) {
  const Address task = objects_.has(thread, "timeoutTask") ? objects_.follow(thread, "timeoutTask") : 0;
  return task != 0 && std::ranges::binary_search(queued(), task);
}

// No table describes an ObjectWaiter. Its monitor comes right after its handle to the thread.
Address VirtualThreads::monitor_awaited_by(Address thread) {
  constexpr Address kSearchedBytes = 48;
  const auto waiter = vm_.monitors_pin ? 0 : objects_.number<Address>(thread, "objectWaiter");
  if (waiter == 0) return 0;
  for (Address member = waiter; member < waiter + kSearchedBytes; member += sizeof(Address)) {
    if (objects_.heap().follow_handle(member) == thread)
      return objects_.memory().require(member + sizeof(Address));
  }
  throw ReadError();
}

// From JDK 26 on, such a thread waits as in Object.wait, but no interrupt can end it.
bool VirtualThreads::awaits_initializer(Address thread) {
  return objects_.has(thread, "interruptibleWait") &&
         objects_.number<std::uint8_t>(thread, "interruptibleWait") == 0;
}

// They are in the first words of the newest chunk: as in a stack at first, and as the heap stores pointers
// once a collector has seen the chunk.
std::vector<Address> VirtualThreads::frozen_locks_of(Address thread) {
  const Heap& heap = objects_.heap();
  std::vector<Address> locked;
  if (vm_.monitors_pin || objects_.class_of(thread) != vm_.virtual_thread_class) return locked;
  const Address chunk = objects_.follow(heap.follow_field(thread, vm_.layout.continuation).require(), "tail");
  const int count = chunk != 0 ? objects_.number<std::uint8_t>(chunk, "lockStackSize") : 0;
  if (count > JVM_LOCK_STACK_SIZE) throw ReadError();
  for (std::uint32_t offset = vm_.layout.chunk_base; std::ssize(locked) < 3 * count; offset += 8) {
    const Address word = objects_.memory().require(chunk + offset);
    locked.insert(locked.end(),
                  {word, heap.follow_locked(word), heap.follow_field(chunk, offset).value_or(0)});
  }
  return locked;
}

}  // namespace pintrace::hotspot
