#include "hotspot/hotspot_decoder.hpp"

#include "hotspot/explanation.hpp"
#include "hotspot/heap.hpp"
#include "hotspot/live_wait.hpp"
#include "hotspot/stack_walker.hpp"
#include "target/system_calls.hpp"

namespace pintrace::hotspot {
namespace {

// Those of native code and libc, down to where generated code called them.
std::vector<Frame> native_frames(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer) {
  NativeStack native = symbolizer.unwind(space, capture.header.registers, capture.memory);
  if (!native.code.empty() && space.find(native.code.back()) == nullptr) native.code.pop_back();
  // The Java frame that made the call is the one to change.
  const auto as_library = [](std::span<Frame> frames) {
    for (Frame& frame : frames) frame.origin = FrameOrigin::library;
    return std::size_t{0};
  };
  return symbolizer.name(space, native, as_library).stack->frames;
}

}  // namespace

HotspotDecoder::HotspotDecoder(Pid pid, VmTables tables)
    : pid_(pid), live_(pid), vm_(std::move(tables), PagedMemory(live_)), names_(vm_, live_) {}

std::vector<std::pair<adoption_key, adoption>> HotspotDecoder::find_open_waits() {
  std::vector<std::pair<adoption_key, adoption>> found;
  std::optional<std::map<Pid, Pid>> tids;
  for (const Address thread : vm_.threads(live_)) {
    if (classify_live(vm_, live_, thread) == JVM_NOT_WAITING) continue;
    const auto os_thread = live_.value<Address>(thread + vm_.layout.os_thread);
    const auto own_tid = live_.value<Pid>(os_thread + vm_.tables.field("OSThread::_thread_id"));
    if (!tids) tids = tids_by_own_tid(pid_);
    // Read first: if the kernel later finds the same count, all that follows was read during this one sleep.
    const auto sleeps = count_of_sleeps(pid_, (*tids)[own_tid]);
    const jvm_wait wait = classify_live(vm_, live_, thread);
    if (!sleeps || wait == JVM_NOT_WAITING) continue;
    Capture& capture = found_open_[thread];
    capture.header.subject = thread;
    capture.header.operation = wait;
    copy_live_wait(vm_, live_, capture);
    const std::uint64_t id = Heap(vm_, capture.memory).thread_on(thread).value_or(ThreadName()).id;
    found.push_back({{pid_, own_tid}, {thread, *sleeps, 0, id, wait, RUNTIME_HOTSPOT}});
  }
  return found;
}

bool HotspotDecoder::copy_open_event(Capture& capture, const Memory& live) const {
  Capture copy{capture.header, {}};
  copy_live_wait(vm_, live, copy);
  if (count_of_sleeps(pid_, capture.header.tid) != capture.header.sequence) return false;
  capture = std::move(copy);
  return true;
}

void HotspotDecoder::decode_wait(const Capture& capture, Event& event) {
  const jvm_layout& layout = vm_.layout;
  const capture_header& header = capture.header;
  const Memory& memory = capture.memory;
  const Heap heap(vm_, memory);
  if (header.operation == JVM_NATIVE) {
    event.operation = header.system_call >= 0 ? Operation::syscall : Operation::page_fault;
    if (header.system_call >= 0) event.system_call = system_call_name(header.system_call);
  } else if (header.operation == JVM_CLASS_INIT) {
    event.operation = Operation::class_init;
    const auto awaited = memory.value<Address>(header.subject + layout.parker + JVM_PARKER_TO_AWAITED_CLASS);
    event.awaited_class = names_.class_name(awaited).value_or(std::string(kUnreadable));
    event.initializer = heap.thread_on(header.thread);
  } else if (header.operation != JVM_PARK) {
    const bool entering = header.operation == JVM_MONITOR_ENTER;
    event.operation = entering ? Operation::monitor_enter : Operation::monitor_wait;
    const auto monitor =
        memory.value<Address>(header.subject + (entering ? layout.pending_monitor : layout.waiting_monitor));
    const Address object = heap.follow_handle(monitor + layout.monitor_object);
    LockName& name = event.monitor.emplace(
        LockName{names_.class_name(heap.class_of(object)).value_or(std::string(kUnreadable)), object,
                 heap.thread_on(header.thread)});
    // An owner that is unmounted is on no JavaThread, but the monitor has its id. The lowest values are
    // markers.
    const auto owner = memory.value<std::uint64_t>(monitor + layout.monitor_owner);
    if (!name.owner && entering && layout.owner_id != 0 && owner > 2)
      name.owner = {owner, std::string(kUnreadable)};
  }
}

void HotspotDecoder::decode(const Capture& sent, const AddressSpace& space, Symbolizer& symbolizer,
                            Event& event) {
  // The kernel copies nothing for a wait that was found open.
  std::optional<Capture> completed;
  if (const auto kept = found_open_.find(sent.header.subject);
      sent.memory.size() == 0 && kept != found_open_.end()) {
    completed.emplace(Capture{sent.header, kept->second.memory}).header.thread = kept->second.header.thread;
  }
  const Capture& capture = completed ? *completed : sent;
  const Address java_thread = capture.header.subject;
  names_.begin(capture.memory);

  event.runtime = RuntimeKind::hotspot;
  const auto thread = Heap(vm_, capture.memory).thread_on(java_thread);
  event.thread = thread && thread->id == capture.header.thread_id
                     ? *thread
                     : ThreadName{capture.header.thread_id, std::string(kUnreadable)};
  JavaStack java = walk_java_stack(vm_, names_, capture.memory, java_thread);
  event.operation = operation_of_park(java.stack);
  decode_wait(capture, event);

  const std::vector<Frame> on_top = capture.header.operation == JVM_NATIVE
                                        ? native_frames(capture, space, symbolizer)
                                        : std::vector<Frame>();
  for (HeldMonitor& held : java.monitors) {
    held.depth += static_cast<int>(on_top.size());
    if (!event.monitor || held.address != event.monitor->address)
      event.held_monitors.push_back(std::move(held));
  }
  const auto entry = capture.memory.value<Address>(java_thread + vm_.layout.continuation_entry);
  explain(event, java, capture.memory.value<std::uint32_t>(entry + JVM_ENTRY_TO_PIN_COUNT) != 0, vm_.release);

  java.stack.frames.insert(java.stack.frames.begin(), on_top.begin(), on_top.end());
  if (!last_stack_ || *last_stack_ != java.stack)
    last_stack_ = std::make_shared<const Stack>(std::move(java.stack));
  event.stack = last_stack_;
}

}  // namespace pintrace::hotspot
