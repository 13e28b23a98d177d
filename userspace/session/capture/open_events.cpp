#include "session/capture/open_events.hpp"

#include <algorithm>
#include <thread>

#include "system/process/copier.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kOngoingAfter = 1s;

std::uint64_t events_in(const Capture& capture) { return capture.has(CAPTURE_ALSO_MONITOR_EVENT) ? 2 : 1; }

Capture monitor_event_of(Capture pin) {
  pin.header.kind = pin.header.operation == OPERATION_MONITOR_ENTER ? KIND_MONITOR_ENTER : KIND_MONITOR_WAIT;
  pin.header.flags &= static_cast<std::uint16_t>(~CAPTURE_ALSO_MONITOR_EVENT);
  return pin;
}

}  // namespace

void OpenEvents::add(Capture capture, Batch& batch) {
  Context context = processes_.context_of(capture.header);
  const Capture* announced = capture.is_event() ? ledger_.find_open(capture.header) : nullptr;
  // An event that has been announced is always given its end.
  if (announced == nullptr && (!context.decoder || batch.is_full())) {
    own_counts_.lost += capture.is_event() ? events_in(capture) : 0;
    return;
  }
  if (capture.has(CAPTURE_NO_COPY)) {
    const Attachment* attachment = processes_.attachment_of(capture.header);
    const Capture* earlier =
        announced != nullptr || attachment == nullptr ? announced : attachment->first_copy_of(capture.header);
    if (earlier != nullptr) capture.take_memory_of(*earlier);
  }
  const bool is_last = !capture.has(CAPTURE_ONGOING) || capture.has(CAPTURE_LAST);
  std::optional<Capture> monitor_event;
  if (capture.is_event() && is_last && capture.has(CAPTURE_ALSO_MONITOR_EVENT))
    monitor_event = monitor_event_of(capture);
  const std::uint64_t id = capture.is_event()    ? ledger_.id_for(capture)
                           : capture.is_sample() ? next_sample_id_++
                                                 : 0;
  auto kernel_stack = kernel_stacks_.of(capture);
  if (context.decoder) batch.add({id, std::move(capture), std::move(context), std::move(kernel_stack)});
  if (monitor_event) add(std::move(*monitor_event), batch);
}

bool OpenEvents::is_short(const Capture& capture) const {
  return capture.duration() < kernel_.settings().threshold_of(capture.header.kind);
}

bool OpenEvents::count_if_short(const Capture& capture) {
  if (!is_short(capture)) return false;
  ++own_counts_.below_threshold;
  own_counts_.below_threshold_time += capture.duration();
  own_counts_.below_threshold_bound = kernel_.settings().threshold;
  return true;
}

// Returns false if the event has ended, or cannot be copied just now.
bool OpenEvents::copy(Capture& capture) {
  Attachment* attachment = processes_.attachment_of(capture.header);
  if (attachment == nullptr) return false;
  if (capture.is_run()) return true;  // its stacks have told all that there is to copy
  const LiveMemory live(capture.header.pid);
  Copier(live, capture.memory).copy_text(capture.opened_path());
  return attachment->copy_open_event(capture);
}

// Naming a descriptor takes a pass over all tasks, which is too much for a copy that is only for names.
bool OpenEvents::copy_to_report(Capture& capture) {
  if (!copy(capture)) return false;
  if (capture.header.kind != KIND_PINNED) return true;
  const auto fd = processes_.attachment_of(capture.header)->awaited_descriptor(capture);
  if (const auto object = fd ? kernel_.describe_descriptor(capture.header.tid, *fd) : Absent()) {
    capture.header.awaited_fd = object->fd;
    capture.header.flags |= CAPTURE_HAS_FD;
    capture.memory.add(address_of_descriptor(static_cast<std::uint32_t>(object->fd)),
                       std::as_bytes(std::span(&*object, 1)));
  }
  return true;
}

void OpenEvents::add_long(Nanos released, Batch& batch) {
  // A scan visits every task of the machine. It also settles what keeps events from being released.
  const Nanos now = monotonic_now();
  const bool is_needed = now >= next_scan_ || now - released > 50ms ||
                         std::ranges::any_of(kernel_.board(), [](const board_entry& entry) {
                           return std::ranges::max(entry.since_ns) != 0;
                         });
  if (is_needed) next_scan_ = now + 2s;
  std::vector<Capture> open = is_needed ? kernel_.open_events() : std::vector<Capture>();
  for (Capture& end : ledger_.reconcile(open, kernel_.board(), released)) add(std::move(end), batch);
  for (Capture& capture : open) {
    const bool due = capture.duration() >= kOngoingAfter;
    if (!capture.holds_carrier() || is_short(capture) || ledger_.is_announced(capture.header)) continue;
    // Should the process be killed in this wait, its names may be gone.
    const bool for_names = !capture.is_run() && names_need_live_process(capture.header.runtime);
    if (!(due ? copy_to_report(capture) : for_names && copy(capture))) continue;
    if (due) {
      ledger_.note_open(capture);
    } else {
      capture.header.flags |= CAPTURE_FOR_NAMES;
    }
    add(std::move(capture), batch);
  }
}

// Copying fails while an event is ending, or a collector is moving what it refers to, so retry.
OpenEvents::Copies OpenEvents::copy_open(std::optional<Pid> only) {
  // A trace must go on. At its end, an event that cannot be copied is lost.
  const int most_tries = only && kernel_.settings().probes ? 50 : 500;
  Copies copies;
  for (int tries = 0; !copies.complete && tries < most_tries; ++tries) {
    if (tries > 0) std::this_thread::sleep_for(1ms);
    if (only && !kernel_.settings().probes) processes_.read_pins_again(*only);
    const std::vector<Capture> earlier = std::exchange(copies, {{}, true}).captures;
    for (Capture& capture : kernel_.open_events()) {
      if (is_short(capture) || (only && (capture.header.pid != *only || !capture.holds_carrier()))) continue;
      const auto copied = std::ranges::find_if(earlier, [&](const Capture& other) {
        return other.header.tid == capture.header.tid && other.header.kind == capture.header.kind &&
               other.start() == capture.start();
      });
      if (copied != earlier.end()) {
        copies.captures.emplace_back(*copied).update_times(capture.header);
      } else if (copy_to_report(capture)) {
        copies.captures.push_back(std::move(capture));
      } else {
        copies.complete = false;
      }
    }
  }
  return copies;
}

void OpenEvents::add_pins(DumpJob& job, Batch& batch) {
  Copies copies = copy_open(job.pid);
  if (!copies.complete) job.request.start.gaps.emplace_back("a held carrier, whose thread could not be read");
  for (Capture& capture : copies.captures) {
    // Its id means the same everywhere. Only a stall makes a young one worth announcing.
    if (!ledger_.is_announced(capture.header)) {
      const bool announces = job.request.start.follows_stall || capture.duration() >= kOngoingAfter;
      ledger_.note_open(capture, announces);
      if (announces) add(capture, batch);
    }
    job.request.start.held_carriers[capture.header.tid] = capture.header.pool;
    Report& pin = job.pin_reports.emplace_back(Report{
        ledger_.id_for(capture), {}, processes_.context_of(capture.header), kernel_stacks_.of(capture)});
    pin.capture = std::move(capture);
  }
}

void OpenEvents::end_waits(const std::function<bool(Pid)>& of, Nanos until, bool alive, Batch& batch) {
  if (!kernel_.settings().wants_monitor_events()) return;
  for (Capture& capture : kernel_.take_open_waits(of, until)) {
    if (count_if_short(capture)) continue;
    if (alive) copy(capture);
    add(std::move(capture), batch);
  }
}

void OpenEvents::copy_all() {
  for (const Capture& capture : copy_open(std::nullopt).captures) ledger_.note_open(capture);
}

std::vector<Capture> OpenEvents::close_all() {
  std::vector<Capture> closed;
  for (Capture& capture : kernel_.close_open_events()) {
    if (count_if_short(capture)) continue;
    if (const Capture* known = ledger_.find_open(capture.header)) {
      const capture_header latest = std::exchange(capture, *known).header;
      capture.update_times(latest);
    } else if (!copy_to_report(capture)) {
      own_counts_.lost += events_in(capture);
      continue;
    }
    capture.header.flags |= CAPTURE_LAST;
    closed.push_back(std::move(capture));
  }
  return closed;
}

void OpenEvents::abandon_all(Batch& batch) {
  for (Capture& end : ledger_.abandon_all()) add(std::move(end), batch);
}

void OpenEvents::count(Summary& summary) const {
  const KernelCounts counts = kernel_.counts();
  summary.events = ledger_.events();
  summary.below_threshold = counts.below_threshold + own_counts_.below_threshold;
  summary.below_threshold_bound = std::max(counts.below_threshold_bound, own_counts_.below_threshold_bound);
  summary.below_threshold_time = counts.below_threshold_time + own_counts_.below_threshold_time;
  summary.lost = own_counts_.lost + counts.lost - std::min(counts.lost, ledger_.lost_ends());
  summary.classes_unloaded = counts.classes_unloaded;
}

}  // namespace pintrace
