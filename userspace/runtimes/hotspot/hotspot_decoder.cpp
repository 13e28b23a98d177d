#include "runtimes/hotspot/hotspot_decoder.hpp"

#include "runtimes/event_basics.hpp"
#include "runtimes/hotspot/stacks/stack_walker.hpp"
#include "runtimes/hotspot/threads/scheduler.hpp"
#include "runtimes/hotspot/vm/heap.hpp"
#include "runtimes/hotspot/vm/hidden_members.hpp"

namespace pintrace::hotspot {
namespace {

bool is_jdk_library(std::string_view name) {
  return name == "libjava.so" || name == "libnio.so" || name == "libnet.so" || name == "libzip.so";
}

// Those of native code and libc, down to where generated code called them.
std::shared_ptr<const Stack> native_frames(NativeStack native, const AddressSpace& space,
                                           Symbolizer& symbolizer) {
  if (!native.code.empty() && space.find(native.code.back()) == nullptr) native.code.pop_back();
  // The Java frame that made the call is the one to change.
  const auto as_library = [](std::span<Frame> frames) {
    for (Frame& frame : frames)
      frame.origin =
          std::max(frame.origin, is_jdk_library(frame.module) ? FrameOrigin::runtime : FrameOrigin::library);
    return std::size_t{0};
  };
  return symbolizer.name(space, native, as_library).stack;
}

}  // namespace

HotspotDecoder::HotspotDecoder(const Library& library, std::shared_ptr<const Vm> vm,
                               std::shared_ptr<const Memory> live)
    : memory_(std::move(live)),
      discovered_(std::move(vm)),
      names_(vm_, live_),
      stacks_(vm_, live_),
      owners_(library, live_) {}

// An owner that is unmounted is on no JavaThread. It mounts to give the monitor up, so when the wait is over,
// it is the thread that ended it.
std::optional<ThreadName> HotspotDecoder::find_unmounted_owner(const Capture& capture, Address monitor) {
  const auto owner = capture.memory.read_or_zero(monitor + vm_.layout.monitor_owner);
  if (vm_.monitors_pin || owner == 0 || owner == JVM_LAST_OWNER_MARK) return std::nullopt;
  const bool has_id = owner != JVM_ANONYMOUS_OWNER;
  auto name = thread_of(capture.memory.read_or_zero<waker>(RELEASER_ADDRESS));
  if (name && (!has_id || name->id == owner)) return name;
  if (capture.has(CAPTURE_FOR_NAMES)) return std::nullopt;
  name = has_id || capture.has(CAPTURE_ONGOING) ? owners_.find(monitor, owner) : std::nullopt;
  return name || !has_id ? name : ThreadName{owner, std::string(kUnreadable)};
}

bool HotspotDecoder::is_in_critical_section(const Memory& capture, Address entry) {
  if (entry == 0) return false;
  if (!pin_count_ || pin_count_->has_failed()) {
    pin_count_ = try_read([&] { return find_pin_count(vm_, PagedMemory(live_)); }).value_or(Failed());
    if (pin_count_->is_absent())
      notice(
          "this JVM's count of critical sections was not found, so pins by Continuation.pin have no cause");
  }
  return *pin_count_ && capture.read_or_zero<std::uint32_t>(entry + **pin_count_) != 0;
}

WaitFacts HotspotDecoder::decode_wait(const Capture& capture, Event& event) {
  const jvm_layout& layout = vm_.layout;
  const capture_header& header = capture.header;
  const Memory& memory = capture.memory;
  const Heap heap(vm_, memory);
  const auto owner = header.thread != 0 ? heap.thread_at(header.thread + layout.vthread) : std::nullopt;
  WaitFacts facts{is_in_critical_section(memory, vm_.entry_or_zero(memory, header.subject))};
  if (event.type == EventType::blocked && event.scheduler != SchedulerKind::netty) {
    const auto spare = try_read([&] {
      const Address carrier = heap.follow_handle(header.subject + layout.thread_object).require();
      Objects objects(vm_, live_, classes_);
      return has_spare(objects, memory, carrier, heap.class_of(carrier).require());
    });
    if (spare) event.spare_carrier = *spare;
  } else if (header.operation == OPERATION_CLASS_INIT) {
    event.operation = Operation::class_init;
    const Address awaited = memory.read_or_zero(header.subject + layout.awaited_class);
    event.awaited_class = names_.class_name(awaited).value_or(std::string(kUnreadable));
    event.initializer = owner;
  } else if (header.operation == OPERATION_MONITOR_ENTER || header.operation == OPERATION_MONITOR_WAIT) {
    const bool entering = header.operation == OPERATION_MONITOR_ENTER;
    event.operation = entering ? Operation::monitor_enter : Operation::monitor_wait;
    const Address monitor =
        memory.read_or_zero(header.subject + (entering ? layout.pending_monitor : layout.waiting_monitor));
    const Address object = heap.follow_handle(monitor + layout.monitor_object).value_or(0);
    const Address klass = heap.class_of(object).value_or(0);
    facts.awaits_class_loader = entering && names_.is_class_loader(klass);
    event.monitor = {names_.class_name(klass).value_or(std::string(kUnreadable)), heap.plain(object),
                     owner || !entering ? owner : find_unmounted_owner(capture, monitor)};
  }
  return facts;
}

void HotspotDecoder::decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
                            Event& event) {
  const Address java_thread = capture.header.subject;
  names_.begin(capture.memory);

  const Heap heap(vm_, capture.memory);
  const auto thread = heap.thread_at(java_thread + vm_.layout.vthread);
  if (thread && (thread->id == event.thread.id || event.thread.id == 0)) event.thread = *thread;
  // The kernel has only the first 15 bytes of the carrier's name.
  const auto carrier = heap.thread_at(java_thread + vm_.layout.thread_object);
  if (carrier && carrier->name != kUnreadable && !carrier->name.empty()) event.os_thread.name = carrier->name;
  const bool in_native = capture.header.operation == OPERATION_NATIVE;
  const NativeStack native =
      in_native ? symbolizer.unwind(space, Registers::of(capture.header), capture.memory) : NativeStack();
  const WaitFacts facts = decode_wait(capture, event);
  JavaStack java = find_java_frames(vm_, names_, capture.memory, java_thread,
                                    {native.last, capture.header.interpreter_position});
  if (event.operation == Operation::monitor_enter && event.monitor)
    java.point_at_enter(event.monitor->address);
  const auto on_top = in_native ? native_frames(native, space, symbolizer) : nullptr;
  event.stack = stacks_.name(java, on_top);
  if (capture.header.operation == OPERATION_PARK) event.operation = operation_of_park(*event.stack);
  if (capture.header.operation == OPERATION_SLEEP) event.operation = Operation::sleep;
  if (!in_native) event.system_call.clear();
  if (event.operation == Operation::io && java.polled_fd)
    event.waits_on = {ObjectKind::socket, {}, java.polled_fd};
  explain(event, java, facts, vm_);
  event.on_carrier = holds_carrier(event.type) || event.scheduler == SchedulerKind::netty ||
                     vm_.entry_or_zero(capture.memory, java_thread) != 0;

  const int native_depth = on_top ? static_cast<int>(on_top->frames.size()) : 0;
  for (HeldMonitor& held : event.held_monitors) held.depth += native_depth;
  for (PinningFrame& pinning : event.pinning_frames) pinning.depth += native_depth;
}

}  // namespace pintrace::hotspot
