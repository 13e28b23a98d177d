#include "runtimes/hotspot/live_wait.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "runtimes/hotspot/heap.hpp"

namespace pintrace::hotspot {
namespace {

constexpr Address kWord = sizeof(Address);

bool owns(const jvm_layout& layout, const Memory& live, Address thread, Address owner, Address object) {
  if (owner == JVM_ANONYMOUS_OWNER) {
    const Address end = thread + live.value<std::uint32_t>(thread + layout.lock_stack);
    Address entry = thread + layout.lock_stack + layout.lock_stack_base;
    for (int count = 0; count < JVM_LOCK_STACK_SIZE && entry < end; ++count, entry += kWord) {
      if (live.value<Address>(entry) == object) return true;
    }
    return false;
  }
  if (layout.owner_id != 0) return live.value<Address>(thread + layout.owner_id) == owner;
  return thread == owner || live.value<Address>(thread + layout.stack_base) - owner <
                                live.value<Address>(thread + layout.stack_size);
}

// Returns the JavaThread that holds this one up, or 0.
Address copy_blocker(const Vm& vm, const Memory& live, const Memory& copying, const capture_header& header) {
  const jvm_layout& layout = vm.layout;
  if (header.operation == JVM_CLASS_INIT) {
    const auto awaited = live.value<Address>(header.subject + layout.parker + JVM_PARKER_TO_AWAITED_CLASS);
    return live.value<Address>(awaited + layout.class_init_thread);
  }
  const bool entering = header.operation == JVM_MONITOR_ENTER;
  if (!entering && header.operation != JVM_MONITOR_WAIT) return 0;
  const auto monitor =
      live.value<Address>(header.subject + (entering ? layout.pending_monitor : layout.waiting_monitor));
  const Heap heap(vm, copying);
  const Address object = heap.follow_handle(monitor + layout.monitor_object);
  std::ignore = heap.class_of(object);
  return find_monitor_owner(vm, live, entering ? copying.value<Address>(monitor + layout.monitor_owner) : 0,
                            object);
}

// With the header of everything in it that may be an object.
void copy_frames(const Vm& vm, const CopyingMemory& copying, Address start, Address end, int& headers_left) {
  const jvm_layout& layout = vm.layout;
  std::vector<Address> words(std::min<Address>(end - start, CAPTURE_BODY_SIZE) / kWord);
  std::ignore = copying.read_some(start, std::as_writable_bytes(std::span(words)));
  for (const Address word : words) {
    const auto widened = [&](Address half) {
      return layout.compressed_oops != 0 ? jvm_widen(&layout, static_cast<std::uint32_t>(half)) : 0;
    };
    for (const Address object :
         {word, layout.coloured_oops != 0 ? jvm_uncolour(&layout, word) : widened(word),
          widened(word >> 32U)}) {
      if (object % kWord == 0 && object >= layout.heap_start && object < layout.heap_end &&
          headers_left-- > 0) {
        copying.copy_range(object, JVM_OBJECT_HEADER_SIZE);
      }
    }
  }
}

}  // namespace

std::uint64_t mounted_on(const Vm& vm, const Memory& live, Address java_thread) {
  const jvm_layout& layout = vm.layout;
  if (live.value<Address>(java_thread + layout.continuation_entry) == 0) return 0;
  const auto id = [&](std::uint32_t handle) {
    return live.value<Address>(Heap(vm, live).follow_handle(java_thread + handle) + layout.thread_id);
  };
  return id(layout.vthread) != id(layout.thread_object) ? id(layout.vthread) : 0;
}

jvm_facts read_facts(const Vm& vm, const Memory& live, Address java_thread) {
  const jvm_layout& layout = vm.layout;
  const Address parker = java_thread + layout.parker;
  return {.pending_monitor = live.value<Address>(java_thread + layout.pending_monitor),
          .waiting_monitor = live.value<Address>(java_thread + layout.waiting_monitor),
          .awaited_class = live.value<Address>(parker + JVM_PARKER_TO_AWAITED_CLASS),
          .thread_state = live.value<std::uint32_t>(java_thread + layout.thread_state),
          .parker_condition = live.value<std::int32_t>(parker + JVM_PARKER_TO_CONDITION),
          .in_page_fault = 0};
}

Address find_monitor_owner(const Vm& vm, const Memory& live, Address owner, Address object) {
  for (const Address thread : owner != 0 ? vm.threads(live) : std::vector<Address>()) {
    if (owns(vm.layout, live, thread, owner, object)) return thread;
  }
  return 0;
}

void copy_live_wait(const Vm& vm, const Memory& live, Capture& capture) {
  constexpr Address kNativeFramesSize = Address{64} * 1024;
  const jvm_layout& layout = vm.layout;
  const Address java_thread = capture.header.subject;
  const CopyingMemory copying(live, capture.memory);
  const Heap heap(vm, copying);
  copying.copy_range(java_thread, layout.thread_size);
  for (const Address variable : {layout.collections, layout.unloads, layout.stale_pointer_mask})
    copying.copy_range(variable, kWord);
  capture.header.thread = copy_blocker(vm, live, copying, capture.header);
  for (const Address thread : {capture.header.thread, java_thread}) std::ignore = heap.thread_on(thread);

  copying.copy_range(heap.follow_handle(java_thread + layout.thread_object), JVM_CARRIER_OBJECT_SIZE);

  const auto entry = live.value<Address>(java_thread + layout.continuation_entry);
  const auto anchor = live.value<Address>(java_thread + layout.anchor);
  const Address java_sp = anchor != 0 ? anchor - 2 * kWord : capture.header.registers.sp;
  // Before the kernel watches a thread, we do not know where its native frames start.
  const Address native_sp = std::max(capture.header.registers.sp, java_sp - kNativeFramesSize);
  int headers_left = JVM_MOST_HEADERS;
  copying.copy_range(entry, JVM_ENTRY_SIZE);
  copy_frames(vm, copying, java_sp,
              entry != 0 ? entry + JVM_ENTRY_SIZE : live.value<Address>(java_thread + layout.stack_base),
              headers_left);
  for (const Chunk& chunk : heap.frozen_frames_of(heap.follow_handle(java_thread + layout.vthread)))
    copy_frames(vm, copying, chunk.start - 2 * kWord, chunk.end, headers_left);
  if (capture.header.operation == JVM_NATIVE)
    copying.copy_range(native_sp, java_sp - std::min(native_sp, java_sp));
}

}  // namespace pintrace::hotspot
