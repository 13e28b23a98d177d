#pragma once

#include "blame/blaming.hpp"

// No stray wait passes these, however busy the machine is.
inline const Words kLoopThresholds{"--threshold", "150ms", "--busy-threshold", "150ms"};

class Looping : public Jvms {
 protected:
  // A program of tests/e2e/java/netty.
  Words netty(int version, const Words& program, const Words& flags = {}) {
    std::string libraries;
    for (const std::string& jar : lines_of(read_file(SOURCE_DIR "/tests/e2e/java/netty/libraries.txt"))) {
      if (!std::filesystem::exists(jar))
        skip_test("this test needs " + jar + "; run scripts/install-deps.sh test");
      libraries += ":" + jar;
    }
    const std::string sources = SOURCE_DIR "/tests/e2e/java/netty/";
    const std::string classes =
        compile_once("netty", Words{home_of(version) + "/bin/javac", "--release", "17", "-cp", libraries,
                                    sources + "Callbacks.java", sources + "Pooled.java",
                                    sources + "Ready.java", sources + "WebServer.java"});
    return Words{home_of(version) + "/bin/java", "-Xmx512m", "-cp", classes + libraries} + flags + program;
  }

  // A program of tests/e2e/python. The version is one such as "3.12", or "system".
  static Words python(const std::string& version, const std::string& script, const Words& arguments) {
    std::string variable = "PYTHON" + version;
    std::ranges::replace(variable, '.', '_');
    const char* program = version == "system" ? "/usr/bin/python3" : std::getenv(variable.c_str());
    if (program == nullptr || !std::filesystem::exists(program))
      skip_test("this test needs Python " + version + "; set " + variable + ", or run scripts/test.sh");
    return Words{program, "-B", SOURCE_DIR "/tests/e2e/python/" + script} + arguments;
  }
};

// Attaches once the program says "ready", and traces it to its end. Its input stays open until the trace has
// shown `last`.
inline Trace trace_tour(const Words& command, const std::string& last = "") {
  Child target(command);
  target.await_out("ready");
  Tracer tracer(kLoopThresholds + Words{"-p", target.pid_text()});
  target.send_line();
  tracer.await_out(last);
  EXPECT_EQ(target.finish(), 0) << target.err();
  return tracer.result();
}

// Each finished event as "TYPE OPERATION FILE:LINE".
inline Words holds_in(const Trace& trace, const std::string& scheduler) {
  Words holds;
  for (const json& event : trace.events) {
    EXPECT_EQ(event["scheduler"], scheduler);
    EXPECT_FALSE(event.contains("runnable")) << "a loop's queue is unknown";
    if (event["ongoing"] == true) continue;
    holds.push_back(event.value("type", "") + " " + event.value("operation", "") + " " +
                    line_of(event.value("blame", json::object())));
  }
  return holds;
}

inline json event_at(const Trace& trace, const std::string& line) {
  for (const json& event : trace.events) {
    if (event["ongoing"] == false && line_of(event.value("blame", json::object())) == line) return event;
  }
  throw std::runtime_error("no event at " + line);
}
