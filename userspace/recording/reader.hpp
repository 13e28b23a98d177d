#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/sink.hpp"

namespace pintrace {

struct RecordingInfo {
  std::string host;
  Summary summary;  // as the sink got it
  // What is missing, and why. Each is one line that names the file, as for notice().
  std::vector<std::string> warnings;
};

// Streams a recording into the sink as the trace did, updates aside, and ends with finish(). "-" is standard
// input. An event is good only during its call, and equal stacks are one object. Each event comes once as not
// provisional, even if the recorder was killed before it ended. The summary counts what the file still has.
//
// Throws if nothing can be read. Otherwise it first calls `on_opened` with the host's name.
RecordingInfo read_recording(const std::string& path, EventSink& sink,
                             const std::function<void(const std::string& host)>& on_opened = {});

}  // namespace pintrace
