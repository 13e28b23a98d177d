#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "child.hpp"
#include "support/await.hpp"

// The one that was built with the tests, unless PINTRACE_UNDER_TEST names another, such as a release.
const char* pintrace_under_test();
#define PINTRACE pintrace_under_test()

using nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The start of each command that gives verdicts, with a short --stuck-after, since the tests' hangs are
// young. A test that wants another time, or the default, starts with PINTRACE itself. A trace has no
// subcommand. `program` is for a copy of pintrace, or one behind a wrapper.
Words judging_command(const Words& subcommand, const Words& program = {PINTRACE});

inline const Words kJsonDump{"--busy-threshold", "50ms", "-f", "json"};
Words dump_command(const std::string& target, const Words& options = kJsonDump,
                   const Words& program = {PINTRACE});

// Ends the test for lack of a tool or a privilege, from any function. Under CI=true it fails instead.
[[noreturn]] void skip_test(const std::string& reason);

// Skips without root.
class Tracing : public testing::Test {
 protected:
  void SetUp() override;
  Scratch scratch;
};

// What a run wrote as JSON. Parsing it checks all that the format promises of every run.
struct Trace {
  explicit Trace(const std::string& text);

  // The one finished event of that thread.
  [[nodiscard]] json of_thread(const std::string& name) const;
  [[nodiscard]] Words reasons() const;
  [[nodiscard]] std::int64_t total() const;

  std::vector<json> events;
  std::vector<json> samples;
  std::vector<json> dumps;
  json summary;
};

Words functions_of(const json& event);

// pintrace writing JSON, once it has attached.
class Tracer : public Child {
 public:
  explicit Tracer(const Words& options);
  // Waits for the first dump that it takes by itself.
  json first_dump();
  // Waits for it to end, and expects status 0.
  Trace result();
  Trace interrupt();
};

// Traces the pins of a command from its start to its end, with no threshold.
Trace trace_command(const Words& command);
