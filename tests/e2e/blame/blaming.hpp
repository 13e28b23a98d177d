#pragma once

#include "hangs/dumping.hpp"

// Well above what a busy machine adds to a short wait.
inline const Words kLongWaitsOnly{"--threshold", "100ms"};

// "FILE:LINE" of the line in a file below tests/e2e that ends in this comment.
inline std::string line_marked(const std::string& path, const std::string& comment) {
  const Words lines = lines_of(read_file(SOURCE_DIR "/tests/e2e/" + path));
  const auto found = std::ranges::find_if(lines, [&](const std::string& line) {
    return line.ends_with("// " + comment) || line.ends_with("# " + comment);
  });
  if (found == lines.end()) throw std::runtime_error("no line of " + path + " is marked " + comment);
  return std::filesystem::path(path).filename().string() + ":" + std::to_string(found - lines.begin() + 1);
}

// The same, of a frame or a site.
inline std::string line_of(const json& frame) {
  return std::filesystem::path(frame.value("file", "")).filename().string() + ":" +
         std::to_string(frame.value("line", 0));
}

inline std::vector<json> events_of(const Trace& trace, const std::string& thread, const std::string& type) {
  std::vector<json> found;
  std::ranges::copy_if(trace.events, std::back_inserter(found), [&](const json& event) {
    return event["thread"]["name"] == thread && event["type"] == type && event["ongoing"] == false;
  });
  return found;
}

// A run of pintrace record, and what can be made of its file.
class Recorded {
 public:
  // The command runs until it says "done".
  Recorded(const Words& options, const Words& command) : recorder_(start(options + Words{"--"} + command)) {
    recorder_.await_out("done");
    stop();
  }
  // It goes on until stop().
  explicit Recorded(const Words& options) : recorder_(start(options)) {
    recorder_.await_err("pintrace: tracing");
  }

  Child& recorder() { return recorder_; }
  void stop() {
    recorder_.signal(SIGINT);
    await([&] { return recorder_.has_ended(); });
  }

  [[nodiscard]] std::string path() const { return folder_ / "run.rec"; }
  [[nodiscard]] Trace trace(const Words& options = {}) const {
    return Trace(run(Words{PINTRACE, "export", path(), "-f", "json"} + options));
  }
  [[nodiscard]] json report(const Words& options = {}) const {
    return json::parse(run(Words{PINTRACE, "report", path(), "-f", "json"} + options));
  }

 private:
  [[nodiscard]] Words start(const Words& options) const {
    return judging_command({"record"}) + Words{"-o", path()} + options;
  }

  Scratch folder_;
  Child recorder_;
};
