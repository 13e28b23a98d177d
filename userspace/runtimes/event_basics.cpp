#include "runtimes/event_basics.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "system/arch/system_calls.hpp"

namespace pintrace {
namespace {

std::string phrase_of(const Event& event) {
  if (event.type == EventType::long_turn)
    return fmt::format("Kept its {} through short waits", descriptor_of(event.scheduler).nouns().brief);
  switch (event.operation) {
    case Operation::sleep:
      return "Slept";
    case Operation::io:
      return "Waited for I/O";
    case Operation::monitor_enter:
      return "Blocked on monitor enter";
    case Operation::monitor_wait:
      return "Waited in Object.wait";
    case Operation::class_init:
      return "Waited for initialization of klass " + event.awaited_class;
    case Operation::syscall:
      return "Blocked in " + event.system_call;
    case Operation::page_fault:
      return "Blocked on a page fault";
    case Operation::cpu:
      return "Ran without yielding";
    case Operation::gil:
      return "Waited for the GIL";
    default:
      return std::string(descriptor_of(event.runtime).park_reason);
  }
}

}  // namespace

Event event_from_header(const capture_header& header) {
  Event event;
  static_assert(KIND_BUSY == static_cast<int>(EventType::busy) &&
                KIND_LONG_TURN == static_cast<int>(EventType::long_turn));
  event.type = static_cast<EventType>(header.kind);
  event.runtime = static_cast<RuntimeKind>(header.runtime);
  event.thread = {header.thread_id, std::string(kUnreadable)};
  event.start = Nanos(header.start_ns);
  event.duration = Nanos(header.end_ns - header.start_ns);
  if (holds_carrier(event.type)) {
    const Nanos sleep(header.sleep_ns);
    const Nanos runqueue(header.runqueue_ns);
    event.split = {event.duration - sleep - runqueue, sleep, runqueue};
  }
  if (event.type == EventType::busy) {
    event.kernel_time = {Nanos(header.kernel_cpu_ns), Nanos(header.fault_wait_ns)};
    event.operation = Operation::cpu;
  } else if (event.type == EventType::blocked) {
    event.operation = header.system_call >= 0 ? Operation::syscall : Operation::page_fault;
    if (header.system_call >= 0) event.system_call = system_call_name(header.system_call);
  }
  if (event.type == EventType::long_turn) event.sleeps = header.sequence;
  if (header.weight_ns != 0) event.sample = {Nanos(header.weight_ns)};
  event.duration_is_lower_bound = (header.flags & CAPTURE_LOWER_BOUND) != 0;
  event.ongoing = (header.flags & CAPTURE_ONGOING) != 0;
  event.provisional = event.ongoing && (header.flags & CAPTURE_LAST) == 0;
  const RuntimeDescriptor& runtime = descriptor_of(event.runtime);
  event.scheduler =
      (header.flags & CAPTURE_ON_LOOP) != 0 && runtime.loop ? *runtime.loop : runtime.usual_scheduler();
  event.pid = header.pid;
  event.os_thread = {
      header.tid,
      {std::data(header.task_name), strnlen(std::data(header.task_name), sizeof header.task_name)}};
  return event;
}

std::string reason_of(const Event& event) {
  constexpr std::size_t kLongest = 255;
  std::string reason = phrase_of(event);
  if (event.type == EventType::pinned)
    reason += event.initializing.empty() ? " when pinned" : " when initializing " + event.initializing;
  return std::string(cut_text(reason, kLongest));
}

std::optional<ThreadName> thread_of(const waker& waker) {
  if (waker.thread_id == 0) return std::nullopt;
  const auto name =
      std::span(waker.thread_name).first(std::min<std::size_t>(waker.name_size, sizeof waker.thread_name));
  if (waker.name_encoding == ENCODING_UTF8) return ThreadName{waker.thread_id, {name.begin(), name.end()}};
  const auto convert = waker.name_encoding == ENCODING_LATIN1 ? latin1_to_utf8 : utf16_to_utf8;
  return ThreadName{waker.thread_id, convert(std::as_bytes(name))};
}

}  // namespace pintrace
