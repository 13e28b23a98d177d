#include "runtimes/green/green_decoder.hpp"

#include <algorithm>

#include "runtimes/event_basics.hpp"
#include "runtimes/green/frames.hpp"
#include "runtimes/green/records.hpp"

namespace pintrace::green {
namespace {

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
  const auto wait = read_wait_record(memory, address);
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
  const auto wait = read_wait_record(memory, address_of(memory.read_or_zero<pintrace_thread>(thread).wait));
  if (wait && event.system_call == "futex") read_resource(memory, *wait, event);
  return thread;
}

// Reads all but the stack and what it holds. Returns the thread's record.
pintrace_thread read_records(const capture_header& header, const Memory& memory, Event& event) {
  Address thread = header.thread;
  if (event.type == EventType::pinned) {
    thread = read_pin(memory, header.subject, event);
  } else if (holds_carrier(event.type)) {
    thread = read_mounted(memory, header.subject, event);
  } else {
    read_wait(memory, header.subject, event);
    event.operation =
        event.type == EventType::monitor_enter ? Operation::monitor_enter : Operation::monitor_wait;
    // If its process has died, the start probe's arguments are all that is left of it.
    if (!event.monitor && header.arguments[0] != 0)
      event.monitor = {std::string(kUnreadable), header.arguments[0], {}};
    event.on_carrier = false;
  }
  if (event.type != EventType::pinned) event.reason = reason_of(event);
  const auto record = memory.read<pintrace_thread>(thread);
  if (!record) return {};
  event.thread = {record->id, read_name(memory, record->name)};
  event.on_carrier = holds_carrier(event.type) || record->scheduler != nullptr;
  return *record;
}

}  // namespace

void GreenDecoder::decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
                          Event& event) {
  const pintrace_thread thread = read_records(capture.header, capture.memory, event);
  const OwnedMonitors owned = read_owned_monitors(capture.memory, thread);
  const NativeStack native = symbolizer.unwind(space, Registers::of(capture.header), capture.memory);
  const NamedStack& named =
      symbolizer.name(space, native, waits_in_runtime(event) ? &polish_frames : &mark_frames);
  event.stack = named.stack;
  FramePlacer placer(native, named, space, symbolizer);
  event.held_monitors = placer.monitors(owned.newest_first);
  event.held_monitors_truncated = owned.truncated;
  event.pinning_frames = placer.scopes(read_scopes(capture.memory, thread));
  if (event.operation != Operation::monitor_wait || !event.monitor) return;
  const auto given_up = std::ranges::find(event.held_monitors, event.monitor->address, &HeldMonitor::address);
  if (given_up == event.held_monitors.end()) return;
  event.pinning_frames.push_back({PinKind::monitor_wait, given_up->depth, given_up->taken_at});
  event.held_monitors.erase(given_up);
}

}  // namespace pintrace::green
