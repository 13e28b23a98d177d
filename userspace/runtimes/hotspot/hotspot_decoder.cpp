#include "runtimes/hotspot/hotspot_decoder.hpp"

#include "runtimes/hotspot/explanation.hpp"
#include "runtimes/hotspot/heap.hpp"
#include "runtimes/hotspot/java_threads.hpp"
#include "runtimes/hotspot/live_wait.hpp"
#include "runtimes/hotspot/scheduler.hpp"
#include "runtimes/hotspot/stack_walker.hpp"

namespace pintrace::hotspot {
namespace {

// Those of native code and libc, down to where generated code called them.
std::vector<Frame> native_frames(NativeStack native, const AddressSpace& space, Symbolizer& symbolizer) {
  if (!native.code.empty() && space.find(native.code.back()) == nullptr) native.code.pop_back();
  // The Java frame that made the call is the one to change.
  const auto as_library = [](std::span<Frame> frames) {
    for (Frame& frame : frames) frame.origin = FrameOrigin::library;
    return std::size_t{0};
  };
  return symbolizer.name(space, native, as_library).stack->frames;
}

}  // namespace

HotspotDecoder::HotspotDecoder(Pid pid, std::shared_ptr<const Vm> vm, std::shared_ptr<const Memory> live)
    : pid_(pid), memory_(std::move(live)), discovered_(std::move(vm)), names_(vm_, live_) {}

std::vector<std::pair<adoption_key, adoption>> HotspotDecoder::find_carriers() {
  std::vector<std::pair<adoption_key, adoption>> found;
  std::optional<std::map<Pid, Pid>> tids;
  for (const Address thread : vm_.threads(live_)) {
    if (mounted_on(vm_, live_, thread) == 0) continue;
    const auto os_thread = live_.value<Address>(thread + vm_.layout.os_thread);
    const auto own_tid = live_.value<Pid>(os_thread + vm_.tables.field("OSThread::_thread_id"));
    if (!tids) tids = tids_by_own_tid(pid_);
    // Read first: if the kernel later finds the same count, all that follows was read during this one sleep.
    const auto sleeps = count_of_sleeps(pid_, (*tids)[own_tid]);
    const std::uint64_t id = mounted_on(vm_, live_, thread);
    jvm_facts facts = read_facts(vm_, live_, thread);
    const auto anchor = live_.value<Address>(thread + vm_.layout.anchor);
    facts.in_page_fault = anchor == 0 ? 1 : 0;  // Java code, which has no anchor, sleeps in nothing else
    const auto statistics =
        live_.value<Address>(thread + vm_.layout.parker + static_cast<Address>(JVM_PARKER_TO_STATISTICS));
    const jvm_wait wait = sleeps && id != 0 ? jvm_classify(&facts) : JVM_NOT_WAITING;
    adoption& carrier = found.emplace_back(adoption_key{pid_, own_tid}, adoption{}).second;
    carrier.record = thread;
    carrier.thread_id = id;
    carrier.sleeps = sleeps.value_or(0);
    carrier.identity =
        jvm_identify(wait, id, anchor, facts.awaited_class, live_.value<std::uint64_t>(statistics));
    carrier.operation = wait;
    carrier.runtime = RUNTIME_HOTSPOT;
    if (wait == JVM_NOT_WAITING) continue;
    Capture& capture = found_open_[thread];
    capture.header.subject = thread;
    capture.header.operation = wait;
    copy_live_wait(vm_, live_, capture);
  }
  return found;
}

std::vector<Load> HotspotDecoder::read_loads(const Memory& live) {
  const PagedMemory paged(live);
  Objects objects(vm_, paged, capturing_fields_);
  return hotspot::read_loads(vm_, objects);
}

std::unique_ptr<ThreadReader> HotspotDecoder::read_threads(const Memory& live, const AddressSpace& /*space*/,
                                                           Symbolizer& /*symbolizer*/) {
  return make_thread_reader(vm_, names_, live);
}

bool HotspotDecoder::copy_open_event(Capture& capture, const Memory& live) const {
  Capture copy = capture;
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
    const Address carrier = heap.follow_handle(header.subject + layout.thread_object);
    Objects objects(vm_, live_, decoding_fields_);
    if (event.type == EventType::blocked && heap.class_of(carrier) != 0)
      event.spare_carrier = has_stand_in(objects, memory, carrier, heap.class_of(carrier));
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
    // An owner that is unmounted is on no JavaThread, but the monitor has its id.
    const auto owner = memory.value<std::uint64_t>(monitor + layout.monitor_owner);
    if (!name.owner && entering && layout.owner_id != 0 && owner > JVM_LAST_OWNER_MARK)
      name.owner = {owner, std::string(kUnreadable)};
  }
}

void HotspotDecoder::decode(const Capture& sent, const AddressSpace& space, Symbolizer& symbolizer,
                            Event& event) {
  std::optional<Capture> completed;
  if (const auto kept = found_open_.find(sent.header.subject);
      sent.has(CAPTURE_NO_COPY) && kept != found_open_.end()) {
    completed.emplace(sent).take_memory_of(kept->second);
  }
  const Capture& capture = completed ? *completed : sent;
  const Address java_thread = capture.header.subject;
  names_.begin(capture.memory);

  const auto thread = Heap(vm_, capture.memory).thread_on(java_thread);
  if (thread && (thread->id == event.thread.id || event.thread.id == 0)) event.thread = *thread;
  const bool in_native = capture.header.operation == JVM_NATIVE;
  const NativeStack native =
      in_native ? symbolizer.unwind(space, capture.header.registers, capture.memory) : NativeStack();
  JavaStack java = walk_java_stack(vm_, names_, capture.memory, java_thread, native.last);
  if (capture.header.operation == JVM_PARK) event.operation = operation_of_park(java.stack);
  decode_wait(capture, event);

  const std::vector<Frame> on_top =
      in_native ? native_frames(native, space, symbolizer) : std::vector<Frame>();
  for (HeldMonitor& held : java.monitors) {
    held.depth += static_cast<int>(on_top.size());
    if (!event.monitor || held.address != event.monitor->address)
      event.held_monitors.push_back(std::move(held));
  }
  const auto entry = capture.memory.value<Address>(java_thread + vm_.layout.continuation_entry);
  event.on_carrier = holds_carrier(event.type) || entry != 0;
  explain(event, java, capture.memory.value<std::uint32_t>(entry + JVM_ENTRY_TO_PIN_COUNT) != 0, vm_.release);

  java.stack.frames.insert(java.stack.frames.begin(), on_top.begin(), on_top.end());
  if (!last_stack_ || *last_stack_ != java.stack)
    last_stack_ = std::make_shared<const Stack>(std::move(java.stack));
  event.stack = last_stack_;
}

}  // namespace pintrace::hotspot
