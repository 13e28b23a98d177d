#include "decode/decoder.hpp"

#include <cstring>

namespace pintrace {
namespace {

EventType type_of(std::uint8_t kind) {
  switch (kind) {
    case KIND_BLOCKED:
      return EventType::blocked;
    case KIND_MONITOR_ENTER:
      return EventType::monitor_enter;
    case KIND_MONITOR_WAIT:
      return EventType::monitor_wait;
    default:
      return EventType::pinned;
  }
}

}  // namespace

Event event_from_header(const capture_header& header) {
  Event event;
  event.type = type_of(header.kind);
  event.start = Nanos(header.start_ns);
  event.duration = Nanos(header.end_ns - header.start_ns);
  if ((header.flags & CAPTURE_NO_SPLIT) == 0) {
    const Nanos sleep(header.sleep_ns);
    const Nanos runqueue(header.runqueue_ns);
    event.split = {event.duration - sleep - runqueue, sleep, runqueue};
  }
  event.duration_is_lower_bound = (header.flags & CAPTURE_LOWER_BOUND) != 0;
  event.ongoing = (header.flags & CAPTURE_ONGOING) != 0;
  event.provisional = event.ongoing && (header.flags & CAPTURE_LAST) == 0;
  event.pid = header.pid;
  event.os_thread = {
      header.tid,
      {std::data(header.task_name), strnlen(std::data(header.task_name), sizeof header.task_name)}};
  return event;
}

}  // namespace pintrace
