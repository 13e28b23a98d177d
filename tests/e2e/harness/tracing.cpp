#include "tracing.hpp"

#include <map>

const char* pintrace_under_test() {
  const char* other = std::getenv("PINTRACE_UNDER_TEST");
  return other != nullptr ? other : BUILT_PINTRACE;
}

Words judging_command(const Words& subcommand, const Words& program) {
  return program + subcommand + Words{"--stuck-after", "800ms"};
}

Words dump_command(const std::string& target, const Words& options, const Words& program) {
  return judging_command({"dump"}, program) + options + Words{"-p", target};
}

void skip_test(const std::string& reason) {
  [&] {
    ASSERT_STRNE(std::getenv("CI"), "true") << reason;
    GTEST_SKIP() << reason;
  }();
  // GoogleTest takes this exception to mean that the outcome has been reported.
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason.c_str()});
}

void Tracing::SetUp() {
  if (geteuid() != 0) skip_test("this test needs root; scripts/test.sh runs it with sudo");
}

namespace {

void check_promises(const std::vector<json>& events, const json& summary) {
  std::map<std::int64_t, bool> finished;
  std::int64_t latest_end = 0;
  for (const json& event : events) {
    const std::int64_t duration = event.at("duration_ns");
    if (!event.at("type").get<std::string>().starts_with("monitor_")) {
      std::int64_t sum = 0;
      for (const char* part : {"on_cpu_ns", "sleep_ns", "runqueue_ns"}) {
        ASSERT_GE(event.at(part).get<std::int64_t>(), 0) << event;
        sum += event.at(part).get<std::int64_t>();
      }
      ASSERT_EQ(sum, duration) << event;
    }
    ASSERT_FALSE(std::exchange(finished[event.at("id")], !event.at("ongoing"))) << "after its end: " << event;
    if (event.at("ongoing") || event.contains("duration_is_lower_bound")) continue;
    const std::int64_t end = event.at("start_ns").get<std::int64_t>() + duration;
    ASSERT_LE(std::exchange(latest_end, end), end) << "out of order: " << event;
  }
  EXPECT_EQ(summary.at("type"), "summary");
  EXPECT_EQ(summary.at("events"), finished.size());
}

}  // namespace

Trace::Trace(const std::string& text) {
  // Parsing a flood of stacks would take a minute, and no test looks at them there.
  constexpr std::size_t kFlood = 10'000;
  const Words lines = lines_of(text);
  for (const std::string& line : lines) {
    const std::size_t stack = lines.size() > kFlood && !line.starts_with(R"({"type":"dump")")
                                  ? line.find(",\"stack\":")
                                  : std::string::npos;
    events.push_back(json::parse(stack == std::string::npos ? line : line.substr(0, stack) + "}"));
    const json& type = events.back().at("type");
    if (type != "dump" && type != "sample") continue;
    (type == "dump" ? dumps : samples).push_back(events.back());
    events.pop_back();
  }
  if (events.empty()) throw std::runtime_error("the trace is empty");
  summary = events.back();
  events.pop_back();
  check_promises(events, summary);
}

json Trace::of_thread(const std::string& name) const {
  std::vector<json> found;
  for (const json& event : events) {
    if (event.at("thread").at("name") == name && !event.at("ongoing")) found.push_back(event);
  }
  if (found.size() != 1) throw std::runtime_error(std::to_string(found.size()) + " events of thread " + name);
  return found.front();
}

Words Trace::reasons() const {
  Words reasons;
  for (const json& event : events) reasons.push_back(event.at("reason"));
  return reasons;
}

std::int64_t Trace::total() const {
  return summary.value("events", 0) + summary.value("below_threshold", 0) + summary.value("lost", 0);
}

Words functions_of(const json& event) {
  Words functions;
  for (const json& frame : event.at("stack")) functions.push_back(frame.at("function"));
  return functions;
}

Tracer::Tracer(const Words& options) : Child(judging_command({}) + Words{"-f", "json"} + options) {
  await_err("pintrace: tracing");
}

json Tracer::first_dump() {
  const std::string start = R"({"type":"dump")";
  await_out(start);
  std::string rest;
  await([&] {
    rest = out();
    return rest.erase(0, rest.find(start)).find('\n') != std::string::npos;
  });
  return json::parse(rest.substr(0, rest.find('\n')));
}

Trace Tracer::result() {
  EXPECT_EQ(finish(), 0) << err();
  return Trace(out());
}

Trace Tracer::interrupt() {
  signal(SIGINT);
  await([&] { return has_ended(); });
  return result();
}

Trace trace_command(const Words& command) {
  return Tracer(Words{"--events", "pinned", "--threshold", "0", "--"} + command).result();
}
