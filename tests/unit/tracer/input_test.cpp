// Values as people type them.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "commands/trace_command.hpp"
#include "commands/values.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

template <class Call>
std::string usage_error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.status() == ExitStatus::usage ? error.what() : "another kind of error";
  }
  return "no error";
}

TraceCommand parse(const std::vector<const char*>& words) { return parse_trace_command(words).value(); }

TEST(Durations, AreTheSameHoweverTheyAreSpelled) {
  for (const char* text : {"1.5s", "1500ms", "1500 MS", " 1.5 seconds\r\n", "1s500ms", "1500000us",
                           "1500000\u00b5s", "0.025min", "1.5e9ns", "1 sec 500 msecs"}) {
    EXPECT_EQ(parse_duration(text), 1500ms) << text;
  }
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
}

TEST(Durations, ThatAreWrongOrAmbiguousNameTheCause) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"20", "needs a unit"},   {"1m30", "needs a unit"},  {"1,5s", "comma"},
      {"-1s", "negative"},      {"", "is not a duration"}, {"nans", "not a"},
      {"5 parsecs", "unknown"}, {"1e30h", "ten years"},    {"soon", "is not a duration"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(usage_error_of([&] { parse_duration(entry.first); }), HasSubstr(entry.second)) << entry.first;
  }
}

TEST(Durations, ReadBackAsTheyArePrinted) {
  EXPECT_TRUE(rc::check([] {
    const Nanos length = *rc::gen::inRange(0, 1'000'000) * *rc::gen::element<Nanos>(1ns, 1us, 1ms, 1s, 1min);
    RC_ASSERT(parse_duration(format_setting(length)) == length);
    RC_ASSERT(std::chrono::abs(parse_duration(format_duration(length)) - length) <=
              std::max<Nanos>(length / 20, 500ns));
  }));
  EXPECT_EQ(format_duration(200'140us), "200.1ms");
  EXPECT_EQ(format_duration(999'990us), "1.00s");
  EXPECT_EQ(format_duration(123s), "2m03s");
}

TEST(Lists, TakeCommasOrWhiteSpaceAndAnyCase) {
  EXPECT_THAT(parse_pids("30, 4\r\n30\n"), ElementsAre(4, 30));
  EXPECT_THAT(parse_events("Monitor-Wait, PINNED"), ElementsAre(EventType::pinned, EventType::monitor_wait));
  EXPECT_EQ(parse_format(" Perf_Script"), Format::perf_script);
  for (const char* wrong : {"12x", "0", "-3", "99999999999"}) {
    EXPECT_THAT(usage_error_of([&] { parse_pids(wrong); }), HasSubstr("is not a process id"));
  }
  EXPECT_THAT(usage_error_of([] { parse_pids(" "); }), HasSubstr("empty"));
  EXPECT_THAT(usage_error_of([] { parse_format("xml"); }), HasSubstr("text, json"));
}

TEST(Counts, AreDigitsWithAnyWhiteSpaceAround) {
  EXPECT_EQ(count_of_at_least(1, " 20\r\n"), 20);
  EXPECT_EQ(count_of_at_least(0, "0"), 0);
  for (const char* wrong : {"0", "", "-1", "1.5", "1,000", "1 0", "99999999999999999999"}) {
    EXPECT_THAT(usage_error_of([&] { count_of_at_least(1, wrong); }), HasSubstr("is not a count")) << wrong;
  }
}

TEST(Sizes, AreRoundedUpToAPowerOfTwo) {
  for (const char* text : {"16MiB", "16 mb", "16M", "16384k", "16777216", "12.5M", " 16 MiB\r\n", "16Mi",
                           "16 Megabytes", "16777216 bytes"}) {
    EXPECT_EQ(parse_buffer_size(text), 16U << 20U) << text;
  }
  for (const char* wrong : {"16", "2G", "MiB", "16 miles", "1 6MiB", "16 ms"}) {
    EXPECT_THAT(usage_error_of([&] { parse_buffer_size(wrong); }), HasSubstr("is not a size")) << wrong;
  }
}

TEST(CommandLine, LeavesAllAfterTheSeparatorToTheCommand) {
  const TraceCommand command = parse({"-d", "2s", "--", "app", "-p", "--", "x"});
  EXPECT_THAT(command.trace.target.command, ElementsAre("app", "-p", "--", "x"));
  EXPECT_EQ(command.trace.duration, 2s);
  EXPECT_EQ(command.trace.threshold, 20ms);
  EXPECT_THAT(parse({"-p", "2", "--pid=1"}).trace.target.pids, ElementsAre(1, 2));
}

TEST(CommandLine, TakesAUnitAfterAnySpaceWithOrWithoutQuotes) {
  const TraceCommand split =
      parse({"--buffer-size", "1", "MiB", "--threshold=1.5", "ms", "-d", "2", "minutes", "-a"});
  const TraceCommand quoted =
      parse({"--buffer-size", "1 MiB", "--threshold=1.5 ms", "-d", "2 minutes", "-a"});
  const TraceCommand pasted =
      parse({"--buffer-size", "1\u00a0MiB", "--threshold=1.5\u202fms", "-d", "2\tminutes", "-a"});
  for (const TraceCommand* command : {&split, &quoted, &pasted}) {
    EXPECT_EQ(command->trace.ring_size, 1U << 20U);
    EXPECT_EQ(command->trace.threshold, 1500us);
    EXPECT_EQ(command->trace.duration, 2min);
  }
  EXPECT_THAT(usage_error_of([] { parse({"-a", "-o", "1", "s"}); }), HasSubstr("unexpected 's'"));
  EXPECT_THAT(usage_error_of([] { parse({"-a", "--threshold", "0", "app"}); }),
              HasSubstr("unexpected 'app'"));
}

TEST(CommandLine, SaysWhatToTypeInstead) {
  EXPECT_THAT(usage_error_of([] { parse({"-a", "-p", "1"}); }), HasSubstr("only one of"));
  EXPECT_THAT(usage_error_of([] { parse({"./app"}); }), HasSubstr("put a command after --"));
  EXPECT_THAT(usage_error_of([] { parse({"-a", "--fast"}); }), HasSubstr("unknown option --fast"));
  EXPECT_THAT(usage_error_of([] { parse({"-a", "-d", "0"}); }), HasSubstr("--duration: '0' is too short"));
  EXPECT_THAT(usage_error_of([] { parse({"-a", "--sample-interval", "1ms"}); }),
              HasSubstr("add -f perf-script"));
}

}  // namespace
}  // namespace pintrace
