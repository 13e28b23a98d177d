#include "formats/recording/dump_file.hpp"

#include <fmt/core.h>

#include "formats/recording/recorder.hpp"
#include "model/evidence.hpp"

namespace pintrace {

bool write_dump_recording(Output& output, const Dump& dump) {
  const ProcessEvidence& process = dump.evidence->processes.front();
  Summary summary;
  summary.events = dump.pins.size();
  summary.processes = dump.evidence->processes.size();
  summary.carriers = dump.diagnosis.carriers;
  summary.threshold = process.threshold;
  summary.busy_threshold = process.busy_threshold;
  summary.elapsed = std::max(process.usage.span, dump.watched);
  summary.target = fmt::format("pid {} ({})", process.pid, process.name);
  summary.watched = {EventType::pinned, EventType::blocked, EventType::busy, EventType::long_turn};
  if (dump.build) summary.builds = {*dump.build};

  recording::Recorder recorder(output, process.began);
  for (Event pin : dump.pins) {
    pin.provisional = false;
    recorder.add(pin);
  }
  const bool has_evidence = recorder.add(dump);
  recorder.finish(summary);
  return has_evidence;
}

}  // namespace pintrace
