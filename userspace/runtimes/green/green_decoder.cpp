#include "runtimes/green/green_decoder.hpp"

#include "runtimes/green/frames.hpp"
#include "runtimes/green/green_threads.hpp"
#include "runtimes/green/records.hpp"

namespace pintrace::green {
namespace {

struct State {
  pintrace_thread thread{};
  Holds holds;
};

Operation operation_of(std::uint32_t operation) {
  switch (operation) {
    case PINTRACE_PARK:
      return Operation::park;
    case PINTRACE_SLEEP:
      return Operation::sleep;
    case PINTRACE_IO:
      return Operation::io;
    case PINTRACE_MONITOR_ENTER:
      return Operation::monitor_enter;
    case PINTRACE_MONITOR_WAIT:
      return Operation::monitor_wait;
    case PINTRACE_CLASS_INIT:
      return Operation::class_init;
    default:
      return Operation::declared;
  }
}

std::vector<Cause> causes_of(std::uint32_t bits) {
  static_assert(PINTRACE_CAUSE_NATIVE_FRAME == 1U << static_cast<unsigned>(Cause::native_frame) &&
                PINTRACE_CAUSE_SUSPENDED == 1U << static_cast<unsigned>(Cause::suspended));
  std::vector<Cause> causes;
  for (std::size_t bit = 0; bit < kCauseNames.size(); ++bit) {
    if ((bits >> bit & 1U) != 0) causes.push_back(static_cast<Cause>(bit));
  }
  return causes;
}

void read_resource(const Memory& memory, const pintrace_wait& wait, Event& event) {
  if (wait.resource == nullptr) return;
  const auto resource = memory.read<pintrace_resource>(address_of(wait.resource));
  LockName name{resource ? read_name(memory, resource->name) : std::string(kUnreadable),
                address_of(wait.resource), read_thread_name(memory, address_of(wait.owner))};
  if (event.operation == Operation::class_init) {
    event.awaited_class = std::move(name.class_name);
    event.initializer = std::move(name.owner);
  } else if (event.operation == Operation::monitor_enter || event.operation == Operation::monitor_wait) {
    event.monitor = std::move(name);
  } else {
    event.lock = std::move(name);
  }
}

void read_wait(const Memory& memory, Address address, Event& event) {
  const auto wait = memory.read<pintrace_wait>(address);
  event.operation = operation_of(wait ? wait->operation : 0);
  if (!wait) return;
  read_resource(memory, *wait, event);
  auto waker = read_thread_name(memory, address_of(wait->waker));
  if (event.type == EventType::monitor_enter && event.monitor && !event.ongoing) {
    event.previous_owner = waker ? std::move(waker) : event.monitor->owner;
  } else if (event.operation == Operation::monitor_wait) {
    event.notifier = std::move(waker);
    if (wait->timeout_ns != 0) event.timeout = Nanos(std::min<std::uint64_t>(wait->timeout_ns, INT64_MAX));
    if (!event.ongoing) event.timed_out = wait->timed_out != 0;
  }
}

// Returns the address of the pinned thread.
Address read_pin(const Memory& memory, Address address, Event& event) {
  const pintrace_carrier carrier = read_carrier(memory, address).value_or(pintrace_carrier{});
  event.reason =
      memory.read_text(address + offsetof(pintrace_carrier, pin_reason)).value_or(std::string(kUnreadable));
  event.causes = causes_of(carrier.pin_causes);
  event.initializing = read_name(memory, carrier.pin_initializing);
  read_wait(memory, address_of(carrier.pin_wait), event);
  return address_of(carrier.mounted);
}

// Returns the address of a thread that is in no pin. If it has a wait, that is for an OsMutex.
Address read_mounted(const Memory& memory, Address carrier, Event& event) {
  const Address thread = address_of(read_carrier(memory, carrier).value_or(pintrace_carrier{}).mounted);
  const auto wait = memory.read<pintrace_wait>(address_of(memory.value<pintrace_thread>(thread).wait));
  if (wait && event.system_call == "futex") read_resource(memory, *wait, event);
  return thread;
}

// Reads all but the stack, from a capture or from the live process.
State read_records(const capture_header& header, const Memory& memory, Event& event) {
  Address thread = header.thread;
  if (event.type == EventType::pinned) {
    thread = read_pin(memory, header.subject, event);
  } else if (holds_carrier(event.type)) {
    thread = read_mounted(memory, header.subject, event);
  } else {
    read_wait(memory, header.subject, event);
    event.operation =
        event.type == EventType::monitor_enter ? Operation::monitor_enter : Operation::monitor_wait;
  }
  if (event.type != EventType::pinned) event.reason = reason_of(event);
  State state;
  const auto record = memory.read<pintrace_thread>(thread);
  if (!record) return state;
  state.thread = *record;
  event.thread = {record->id, read_name(memory, record->name)};
  event.on_carrier = holds_carrier(event.type) || record->scheduler != nullptr;
  state.holds = read_holds(memory, *record);
  if (event.operation == Operation::monitor_wait && event.monitor) {
    std::erase_if(state.holds.newest_first,
                  [&](const Hold& hold) { return hold.monitor == event.monitor->address; });
  }
  return state;
}

bool is_still_open(const capture_header& header, const Memory& live) {
  if (header.kind == KIND_PINNED) {
    return live.read<std::uint64_t>(header.subject + offsetof(pintrace_carrier, pin_sequence)) ==
           header.sequence;
  }
  if (header.kind == KIND_BLOCKED) return count_of_sleeps(header.pid, header.tid) == header.sequence;
  return live.read<Address>(header.thread + offsetof(pintrace_thread, wait)) == header.subject;
}

}  // namespace

bool GreenDecoder::copy_open_event(Capture& capture, const Memory& live) const {
  constexpr std::size_t kLargestStack = std::size_t{1024} * 1024;
  capture_header& header = capture.header;
  MemoryImage image = capture.memory;
  const CopyingMemory memory(live, image);
  Event event = event_from_header(header);
  const pintrace_thread thread = read_records(header, memory, event).thread;

  Registers registers = header.registers;
  const bool saved = capture.has(CAPTURE_NO_REGISTERS) && (thread.status & PINTRACE_UNMOUNTED) != 0;
  if (saved) registers = {thread.saved.pc, thread.saved.sp, thread.saved.fp};
  const bool has_registers = saved || !capture.has(CAPTURE_NO_REGISTERS);
  if (has_registers)
    memory.copy_range(registers.sp, std::min(thread.stack_top - registers.sp, kLargestStack));
  if (!is_still_open(header, live)) return false;
  header.registers = has_registers ? registers : Registers{};
  capture.memory = std::move(image);
  return true;
}

void GreenDecoder::decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
                          Event& event) {
  const State state = read_records(capture.header, capture.memory, event);
  const NativeStack native = symbolizer.unwind(space, capture.header.registers, capture.memory);
  const bool in_runtime = event.type != EventType::blocked && event.type != EventType::busy;
  const NamedStack& named = symbolizer.name(space, native, in_runtime ? &polish_frames : &mark_frames);
  event.stack = named.stack;
  event.held_monitors = place_holds(state.holds.newest_first, native, named, space, symbolizer);
  event.held_monitors_truncated = state.holds.truncated;
}

std::vector<Load> GreenDecoder::read_loads(const Memory& live) { return green::read_loads(live, roots_); }

std::unique_ptr<ThreadReader> GreenDecoder::read_threads(const Memory& live, const AddressSpace& space,
                                                         Symbolizer& symbolizer) {
  return make_thread_reader(live, roots_, space, symbolizer);
}

Capture capture_of_open_wait(const wait_key& key, const open_wait& wait, Nanos end) {
  Capture capture;
  capture_header& header = capture.header;
  header.start_ns = wait.start_ns;
  header.end_ns = std::max(wait.start_ns, static_cast<std::uint64_t>(end.count()));
  header.subject = key.wait;
  header.thread = wait.thread;
  header.pid = static_cast<Pid>(key.pid);
  header.tid = wait.tid;
  header.kind = static_cast<std::uint8_t>(wait.kind);
  header.flags = CAPTURE_ONGOING | CAPTURE_LAST | CAPTURE_NO_REGISTERS;

  // Records made up of the start probe's arguments. The names point to where nothing can be read.
  pintrace_thread thread{};
  thread.id = wait.thread_id;
  thread.name = reinterpret_cast<const char*>(wait.monitor);
  pintrace_wait record{};
  record.operation = wait.kind == KIND_MONITOR_ENTER ? PINTRACE_MONITOR_ENTER : PINTRACE_MONITOR_WAIT;
  record.resource = reinterpret_cast<const pintrace_resource*>(wait.monitor);
  capture.memory.add(wait.thread, std::as_bytes(std::span(&thread, 1)));
  capture.memory.add(key.wait, std::as_bytes(std::span(&record, 1)));
  return capture;
}

}  // namespace pintrace::green
