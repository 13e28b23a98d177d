#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/sink.hpp"

namespace pintrace {

struct RecordingInfo {
  std::string host;
  // Of the time that the file still covers. An event that was found open may have begun earlier.
  std::chrono::system_clock::time_point start;
  std::chrono::system_clock::time_point end;
  Summary summary;  // as the sink got it
  // What is missing, and why. Each is one line that names the file, as for notice().
  std::vector<std::string> warnings;
};

// Streams a recording into the sink as the trace did, updates aside, and ends with finish(). "-" is standard
// input. An event is good only during its call, and equal stacks are one object. Each event comes once as not
// provisional, even if the recorder was killed before it ended. The summary counts what the file still has.
//
// Throws if nothing can be read. Otherwise it first calls `on_opened` with the host and the start.
RecordingInfo read_recording(const std::string& path, EventSink& sink,
                             const std::function<void(const RecordingInfo&)>& on_opened = {});

}  // namespace pintrace
