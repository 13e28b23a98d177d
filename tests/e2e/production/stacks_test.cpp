// Stacks, names and times where other tracers have got them wrong.
#include <sstream>

#include "harness/java.hpp"
#include "support/production.hpp"

namespace {

using testing::AnyOf;

using Stacks = Tracing;

TEST_F(Stacks, AreWholeFromInsideSleepReadAndAMutexOfAStockLibc) {
  Child target({HAZARDS, "libc"});
  target.await_out("pinned");
  const Trace trace = TracerVia({PINTRACE}, {"-d", "1ms", "-p", target.pid_text()}).result();
  ASSERT_EQ(trace.summary["events"], 3);
  for (const json& event : trace.events) {
    const Words functions = functions_of(event);
    EXPECT_EQ(event["stack"][0]["module"], "libc.so.6");
    EXPECT_NE(event["thread"]["name"], "") << "it names the function of libc that the thread is in";
    EXPECT_THAT(functions, Contains(HasSubstr(event["thread"]["name"])));
    EXPECT_THAT(functions,
                testing::IsSupersetOf({"innermost_caller", "outermost_caller", "green_thread_entry"}));
    EXPECT_EQ(event["stack_truncated"], false);
  }
}

TEST_F(Stacks, TwentyThousandDifferentOnesEachStayWithTheirPin) {
  constexpr int kPins = 20'000;
  Tracer tracer(kAllPins + Words{"--buffer-size", "32MiB", "--", HAZARDS, "stacks", std::to_string(kPins)});
  ASSERT_EQ(tracer.finish(), 0);
  Words lines = lines_of(tracer.out());
  const json summary = json::parse(lines.back());
  lines.pop_back();
  EXPECT_EQ(summary["events"], lines.size());
  EXPECT_EQ(summary["lost"], kPins - lines.size());
  EXPECT_GT(lines.size(), kPins / 2);
  // As text, since parsing them all would take a minute.
  const auto value_after = [](std::string_view line, std::size_t key) {
    return line.substr(line.find(':', key) + 2);
  };
  for (const std::string& line : lines) {
    int spelled = 0;
    for (std::size_t at = 0; (at = line.find("\"function\":", at + 1)) != std::string::npos;) {
      const std::string_view name = value_after(line, at);
      if (name.starts_with("zero\"")) spelled = 2 * spelled;
      if (name.starts_with("one\"")) spelled = 2 * spelled + 1;
    }
    ASSERT_TRUE(value_after(line, line.find("\"reason\":")).starts_with(std::to_string(spelled) + " "))
        << line;
  }
}

TEST_F(Stacks, ANameOnAPageThatIsNotInMemoryIsRightOrSaidToBeUnreadable) {
  const Trace trace = TracerVia({PINTRACE}, {"--", RAW_RECORDS, "pages"}).result();
  Words names;
  for (const json& event : trace.events) names.push_back(event["monitor"]["class"]);
  const std::string unreadable = "(unreadable)";
  EXPECT_THAT(names, ElementsAre("Present", AnyOf("Straddling", unreadable), AnyOf("Untouched", unreadable),
                                 AnyOf("PagedOut", unreadable)));
}

std::int64_t start_of(const json& event) { return event["start_ns"]; }
std::int64_t end_of(const json& event) { return start_of(event) + event["duration_ns"].get<std::int64_t>(); }

TEST_F(Stacks, AWaitThatEndsOnAnotherCarrierHasItsTrueLength) {
  Tracer tracer({"--threshold", "0", "--events", "pinned,monitor_enter", "-o", scratch / "trace", "--",
                 HAZARDS, "migrate"});
  ASSERT_EQ(tracer.finish(), 0);
  std::istringstream truth(tracer.out());
  std::array<std::int64_t, 7> told{};
  for (std::int64_t& number : told) truth >> number;
  const auto [left, reached, before, blocked, released, entered, after] = told;
  const Trace trace(read_file(scratch / "trace"));
  ASSERT_THAT(trace.reasons(), ElementsAre("Blocked on monitor enter", "Arrived when pinned"));
  const json& wait = trace.events[0];
  const json& pin = trace.events[1];
  EXPECT_NE(left, reached);
  EXPECT_EQ(pin["carrier"]["tid"], reached);
  const std::vector times{before,  start_of(wait), blocked,     released, end_of(wait),
                          entered, start_of(pin),  end_of(pin), after};
  EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
}

TEST_F(Jvms, AVirtualThreadThatContendedAcrossCarriersIsHeldOnlyForItsOwnCall) {
  Child jvm(java(25, "Migration"));
  jvm.await_out("ready");
  Tracer tracer({"--threshold", "0", "--events", "pinned,blocked", "-p", jvm.pid_text()});
  jvm.send_line();
  jvm.await_out("done");
  std::istringstream truth(lines_of(jvm.out()).at(1));
  std::array<std::int64_t, 4> told{};
  for (std::int64_t& number : told) truth >> number;
  const auto [left, reached, before, after] = told;
  std::vector<json> events = tracer.interrupt().events;
  std::erase_if(events, [](const json& event) { return event.value("syscall", "") != "clock_nanosleep"; });
  ASSERT_EQ(events.size(), 1);
  EXPECT_NE(left, reached);
  EXPECT_EQ(events[0]["carrier"]["tid"], reached);
  EXPECT_GE(start_of(events[0]), before);
  EXPECT_LE(end_of(events[0]), after);
  EXPECT_THAT(functions_of(events[0]), Contains("Migration.descend").Times(201));
  EXPECT_EQ(events[0]["stack_truncated"], false);
}

}  // namespace
