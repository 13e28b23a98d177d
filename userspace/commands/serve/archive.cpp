#include "commands/serve/archive.hpp"

#include <fmt/core.h>

#include "commands/serve/background_thread.hpp"
#include "model/evidence.hpp"

namespace pintrace {
namespace {

std::size_t bytes_of(const Event& event) { return sizeof event + event.stack->frames.size() * sizeof(Frame); }

std::size_t bytes_of(const Dump& dump) {
  std::size_t bytes = sizeof dump;
  for (std::size_t process = 0; dump.evidence && process < dump.evidence->processes.size(); ++process) {
    for (const Snapshot& snapshot : dump.evidence->processes[process].snapshots)
      bytes += snapshot.actors.size() * sizeof(Actor);
  }
  for (const Event& pin : dump.pins) bytes += bytes_of(pin);
  for (const RecentSite& site : dump.recent) bytes += bytes_of(site.example);
  for (const WaitGroup& group : dump.waits) bytes += sizeof group + group.waiters.size() * sizeof(Waiter);
  for (const Group& group : dump.groups) bytes += sizeof group + group.stack->frames.size() * sizeof(Frame);
  return bytes;
}

}  // namespace

// The folder of the dumps is made first, so the recording may be in it.
Archive::Archive(const ArchiveOptions& options) : stalls_(options.dumps) {
  if (!options.recording.empty()) recording_.emplace(options.recording, options.limits);
  thread_ = background_thread([this] {
    while (const auto job = jobs_.pop()) (*job)();
  });
}

void Archive::record(std::size_t bytes, std::function<void(RollingRecording&)> action) {
  if (!recording_) return;
  const auto job = [this, action = std::move(action)] {
    try {
      action(*recording_);
      if (recording_->is_running() && std::exchange(told_of_failure_, false)) notice("recording again");
    } catch (const std::exception& error) {
      ++recording_failures_;
      if (!std::exchange(told_of_failure_, true))
        notice(fmt::format("the recording has paused, and tracing goes on: {}", error.what()));
    }
  };
  jobs_.push(job, bytes);
}

Summary Archive::as_recorded(Summary summary) const {
  summary.events -= std::min(summary.events, dropped_);
  summary.lost += dropped_;
  return summary;
}

void Archive::begin() { record(0, &RollingRecording::begin); }

void Archive::write(const Event& event) {
  if (!recording_) return;
  const bool awaited = !event.provisional && open_ids_.erase(event.id) > 0;
  if (is_behind() && !awaited) {
    if (event.provisional || event.sample) return;
    ++dropped_;
    ++recording_failures_;
    return;
  }
  if (event.provisional) open_ids_.insert(event.id);
  record(bytes_of(event), [event](RollingRecording& recording) { recording.write(event); });
}

void Archive::diagnose(const Dump& dump) {
  if (is_behind()) {
    ++dump_failures_;
    return;
  }
  const auto copy = std::make_shared<const Dump>(dump);
  const auto log = [this, copy, now = monotonic_now()] {
    try {
      stalls_.add(*copy, now);
    } catch (const std::exception& error) {
      ++dump_failures_;
      notice(error.what());
    }
  };
  jobs_.push(log, bytes_of(dump));
  record(sizeof dump, [copy](RollingRecording& recording) { recording.diagnose(*copy); });
}

void Archive::recover(const Recovery& recovery) {
  record(sizeof recovery, [recovery](RollingRecording& recording) { recording.recover(recovery); });
}

void Archive::update(const Status& status) {
  if (is_behind()) return;
  record(sizeof status,
         [so_far = as_recorded(status.so_far)](RollingRecording& recording) { recording.update(so_far); });
}

void Archive::finish(const Summary& summary) {
  record(0, [last = as_recorded(summary)](RollingRecording& recording) { recording.finish(last); });
  jobs_.close();
  thread_.join();
}

}  // namespace pintrace
