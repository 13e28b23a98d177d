// Real traces, exported and read back. The JSON of the same recording says what each reader must find.
#include <fcntl.h>

#include <list>
#include <set>

#include "base/text.hpp"
#include "readers.hpp"

namespace {

using pintrace::printable;

std::string reason_frame(const json& event) {
  return "[" + event["type"].get<std::string>() + ": " + printable(event["reason"].get<std::string>()) + "]";
}

Words frames_of(const json& event) {
  Words frames = functions_of(event);
  std::ranges::reverse(frames);
  return frames + Words{reason_frame(event)};
}

class RealTrace : public Readers {
 protected:
  // Exports the events in every format, and keeps the last report of each event.
  void export_all() {
    for (const char* format : {"perf-script", "folded", "pprof", "jfr", "chrome-trace"})
      run({PINTRACE, "export", recording, "-f", format, "--no-samples", "-o", file(format)});
    run({PINTRACE, "export", recording, "-f", "perf-script", "--no-samples", "--sample-interval", "1ms", "-o",
         file("repeated")});
    std::map<std::int64_t, json> by_id;
    for (const json& event : Trace(run({PINTRACE, "export", recording, "-f", "json"})).events)
      by_id[event["id"]] = event;
    for (const auto& [id, event] : by_id) events.push_back(event);
  }

  void check_folded() const {
    std::map<std::string, std::int64_t> expected;
    for (const json& event : events) {
      expected["all"] += event["duration_ns"].get<std::int64_t>();
      expected[reason_frame(event)] += event["duration_ns"].get<std::int64_t>();
    }
    auto boxes = read_with_flamegraph(file("folded"));
    for (const auto& [name, nanoseconds] : expected) {
      EXPECT_NEAR(static_cast<double>(boxes[name]), static_cast<double>(nanoseconds) / 1000,
                  static_cast<double>(events.size()))
          << name;
    }
  }

  void check_pprof() const {
    Weights time;
    Weights counts;
    for (const json& event : events) {
      time[frames_of(event)] += event["duration_ns"].get<std::int64_t>();
      ++counts[frames_of(event)];
    }
    EXPECT_EQ(read_with_pprof(file("pprof"), "time"), time);
    EXPECT_EQ(read_with_pprof(file("pprof"), "events"), counts);
  }

  // Returns the events, by thread.
  [[nodiscard]] std::multimap<std::string, json> check_jfr(int version) const {
    const std::map<std::string, std::string> types{{"pinned", "jdk.VirtualThreadPinned"},
                                                   {"blocked", "jdk.VirtualThreadPinned"},
                                                   {"busy", "pintrace.VirtualThreadBusy"},
                                                   {"monitor_enter", "jdk.JavaMonitorEnter"},
                                                   {"monitor_wait", "jdk.JavaMonitorWait"}};
    std::multiset<json> expected;
    for (const json& event : events) {
      json lines = json::array();
      for (const json& frame : event["stack"]) lines.push_back(frame.value("line", -1));
      expected.insert(json{types.at(event["type"]), event["time"].get<std::string>().substr(0, 19),
                           event["duration_ns"], printable(event["thread"]["name"].get<std::string>()),
                           event["thread"]["id"], event["pid"], event["ongoing"], lines});
    }
    std::multiset<json> found;
    std::multimap<std::string, json> by_thread;
    for (const json& event : read_with_jfr(version, file("jfr"))) {
      const json& values = event["values"];
      const json& thread = values["eventThread"];
      json lines = json::array();
      for (const json& frame : values["stackTrace"]["frames"]) lines.push_back(frame["lineNumber"]);
      std::string time = values["startTime"];
      if (time[16] == 'Z') time.insert(16, ":00");
      found.insert(json{event["type"], time.substr(0, 19), nanoseconds_of(values["duration"]),
                        thread["javaName"], thread["javaThreadId"], values["pid"], values["ongoing"], lines});
      by_thread.emplace(thread["javaName"], values);
    }
    EXPECT_EQ(found, expected);
    return by_thread;
  }

  // `site` is a function that both must show.
  void check_speedscope(const std::string& site) const {
    const json read = read_with_speedscope({file("chrome-trace"), file("repeated"), file("perf-script")});
    std::size_t holds = 0;
    for (const json& event : events) {
      if (!event.contains("on_cpu_ns")) continue;
      ++holds;
      const std::string track =
          event["carrier"]["name"].get<std::string>() + " .*tid " + event["carrier"]["tid"].dump();
      EXPECT_TRUE(std::ranges::any_of(
          read[0],
          [&](const json& slice) {
            return testing::Value(slice["track"].get<std::string>(), testing::ContainsRegex(track)) &&
                   slice["frames"].back().get<std::string>().starts_with(
                       event["reason"].get<std::string>()) &&
                   std::abs(slice["weight"].get<double>() * 1000 - event["duration_ns"].get<double>()) < 10;
          }))
          << event << read[0];
    }
    EXPECT_GT(holds, 0);
    EXPECT_THAT(read[0].dump(), HasSubstr(site));

    std::set<std::pair<std::size_t, std::string>> expected;
    for (const json& event : events)
      expected.emplace(frames_of(event).size() + event.value("kernel_stack", json()).size(),
                       reason_frame(event));
    for (const json& samples : {read[1], read[2]}) {
      EXPECT_THAT(samples, Not(testing::IsEmpty()));
      for (const json& sample : samples)
        EXPECT_THAT(expected, Contains(testing::Pair(sample["frames"].size(), sample["frames"].back())));
    }
    EXPECT_THAT(read[1].dump(), HasSubstr('"' + site + '"'));
  }

  const std::string recording = scratch / "trace.rec";
  std::vector<json> events;
};

TEST_F(RealTrace, OfGreenReadsTheSameInEveryFormat) {
  run({PINTRACE, "record", "-o", recording, "--threshold", "0", "--events", "pinned", "--", PINNING_SERVICE,
       "0.1"});
  export_all();
  check_folded();
  check_pprof();
  check_speedscope("compress_upload");
  for (const int version : {21, 25}) {
    const json pin = check_jfr(version).find("upload-1")->second;
    EXPECT_EQ(pin["pinnedReason"], "Slept when pinned");
    EXPECT_THAT(pin["carrierThread"]["osName"].get<std::string>(), testing::StartsWith("carrier-"));
    EXPECT_EQ(view_pinned_threads(version, file("jfr"))["pinning_service.query_database()"], 1);
  }
}

TEST_F(RealTrace, OfMonitorsHasTheJdksFields) {
  run({PINTRACE, "record", "-o", recording, "--threshold", "0", "--events", "monitor_enter,monitor_wait",
       "--", "sh", "-c", "exec $0 contend </dev/null", SCENARIOS});
  export_all();
  for (const int version : {21, 25}) {
    std::vector<json> found;
    const auto by_thread = check_jfr(version);
    for (auto [event, end] = by_thread.equal_range("waiter"); event != end; ++event)
      found.push_back(event->second);
    ASSERT_GE(found.size(), 3);
    EXPECT_EQ(found.front()["monitorClass"]["name"], "Pool");
    EXPECT_FALSE(found.front()["previousOwner"].is_null());
    const auto waits = [&](const char* timeout) {
      return *std::ranges::find(found, timeout, [](const json& event) { return event.value("timeout", ""); });
    };
    EXPECT_EQ(waits("PT1H")["notifier"]["javaName"], "holder");
    EXPECT_EQ(waits("PT1H")["timedOut"], false);
    EXPECT_EQ(waits("PT0.002S")["timedOut"], true);
    EXPECT_TRUE(
        std::ranges::any_of(by_thread, [](const auto& event) { return event.second["ongoing"] == true; }));
  }
}

class RealJavaTrace : public RealTrace, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Jdk, RealJavaTrace, testing::Values(21, 25), testing::PrintToStringParamName());

TEST_P(RealJavaTrace, ReadsTheSameInEveryFormat) {
  Child target(java(GetParam(), "Exported"));
  target.await_out("ready");
  Child tracer({PINTRACE, "record", "-o", recording, "-p", target.pid_text()});
  tracer.await_err("pintrace: tracing");
  target.send_line();
  target.await_out("done");
  tracer.signal(SIGINT);
  ASSERT_EQ(tracer.finish(), 0);
  export_all();
  check_folded();
  check_pprof();
  check_speedscope("Exported.pin");
  EXPECT_THAT(check_jfr(GetParam()).find("\u65e5\u672c")->second["pinnedReason"].get<std::string>(),
              testing::StartsWith("Blocked in "));
  auto counts = view_pinned_threads(GetParam(), file("jfr"));
  EXPECT_GE(counts["Exported.lambda$pin$0()"], 2);
  EXPECT_EQ(counts["Support.block()"], 1);
}

using LiveExport = Readers;

TEST_F(LiveExport, AProfileHasShortPinsByDefault) {
  for (const char* format : {"perf-script", "folded", "pprof", "chrome-trace"})
    run({PINTRACE, "-f", format, "-o", file(format), "--threshold", "1h", "--", SCENARIOS, "brief"});
  const std::string reason = "[sample: Slept when pinned]";
  EXPECT_GT(read_with_flamegraph(file("folded"))[reason], 5000) << "of ten pins of 1 ms";
  EXPECT_THAT(read_with_pprof(file("pprof"), "time"), Contains(testing::Key(Contains(reason))));
  EXPECT_THAT(read_file(file("perf-script")), HasSubstr(reason));
  EXPECT_THAT(read_file(file("chrome-trace")), testing::Not(HasSubstr("Slept")));
}

TEST_F(LiveExport, CountsAPinOnceThoughItWasAnnouncedFirst) {
  Child target({SCENARIOS, "stuck"});
  target.await_out("pinned");
  std::list<Child> tracers;
  for (const char* format : {"perf-script", "folded", "pprof", "jfr", "chrome-trace"}) {
    tracers.emplace_back(Words{PINTRACE, "-f", format, "-o", file(format), "-p", target.pid_text()})
        .await_err("pintrace: tracing");
  }
  Tracer witness({"-p", target.pid_text()});
  witness.await_out(R"("ongoing":true)");
  target.finish();
  for (Child& tracer : tracers) ASSERT_EQ(tracer.finish(), 0) << tracer.err();

  const std::string reason = "[pinned: Blocked on monitor enter when pinned]";
  const double microseconds = witness.result().of_thread("stuck")["duration_ns"].get<double>() / 1000;
  EXPECT_NEAR(static_cast<double>(read_with_flamegraph(file("folded"))[reason]), microseconds,
              microseconds / 3);
  EXPECT_THAT(read_with_pprof(file("pprof"), "events"), ElementsAre(testing::Pair(Contains(reason), 1)));
  EXPECT_THAT(view_pinned_threads(21, file("jfr")), ElementsAre(testing::Pair("scenarios.stuck_here()", 1)));
  EXPECT_EQ(read_with_speedscope({file("chrome-trace")})[0].size(), 1);
  EXPECT_THAT(lines_of(read_file(file("perf-script"))), Contains(HasSubstr(reason)).Times(1));
}

TEST_F(Tracing, RefusesToWriteABinaryFormatToATerminal) {
  const pintrace::Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ASSERT_EQ(unlockpt(terminal.get()), 0);
  for (const std::string format : {"pprof", "jfr"}) {
    Child tracer({PINTRACE, "-f", format, "-o", ptsname(terminal.get()), "--", "true"});
    EXPECT_EQ(tracer.finish(), 2);
    EXPECT_THAT(lines_of(tracer.err()), ElementsAre(HasSubstr("add -o pins." + format)));
  }
}

}  // namespace
