// What Prometheus and pprof get.
#include <fstream>

#include "harness/own_group.hpp"
#include "server.hpp"

namespace {

TEST_F(Serving, FollowsAProcessFromItsFirstPinToItsExit) {
  Stalling first;
  Stalling second;
  Server server({"-p", first.pid_text() + "," + second.pid_text()});
  await([&] { return server.value("carriers", first.label()) == 1; });
  EXPECT_EQ(server.value("carriers_held", first.label()), 0);

  first.hold();
  await([&] { return server.value("oldest_hold_seconds", first.label()) > 1.5; });
  EXPECT_EQ(server.value("carriers_held", first.label()), 1);
  EXPECT_EQ(server.value("runnable_threads", first.label()), 1);
  EXPECT_EQ(server.value("carriers_held", second.label()), 0);
  EXPECT_EQ(server.value("events_total"), 0) << "it has only been announced";

  first.free();
  const std::string kind =
      first.label() +
      R"(,process="stalling",runtime="green",type="pinned",operation="park",cause="native_frame")";
  await([&] { return server.value("event_duration_seconds_count", kind) == 1; });
  EXPECT_GT(server.value("event_duration_seconds_sum", kind), 1.5);
  EXPECT_EQ(server.value("event_duration_seconds_bucket", kind + R"(,le="1")"), 0);
  await([&] { return server.value("oldest_hold_seconds", first.label()) == 0; });

  first.finish();
  await([&] { return server.value("processes") == 1; });
  EXPECT_THAT(server.metrics(), Not(HasSubstr(first.label())));
  EXPECT_EQ(server.value("events_total"), 1);
  EXPECT_EQ(server.value("events_lost_total"), 0);
  second.finish();
  EXPECT_EQ(server.finish(), 0);
}

TEST_F(Serving, PassesPromtoolWithAHostileName) {
  Stalling target({"a\"\\\r}\xff\x1b"});
  Server server({"-p", target.pid_text()});
  target.pin();
  await([&] { return server.value("event_duration_seconds_count") == 1; });
  std::ofstream(scratch / "metrics") << server.metrics();
  run({"sh", "-c", "promtool check metrics <$0", scratch / "metrics"});
  EXPECT_THAT(read_file(scratch / "metrics"), HasSubstr(R"(process="a\"\\\\x0d}\\xff\\x1b")"));
}

TEST_F(Serving, ShipsAlertsThatFireOnMetricsThatExist) {
  run({"promtool", "check", "rules", "--lint-fatal", kAlerts});
  run({"promtool", "test", "rules", SOURCE_DIR "/tests/e2e/serve/alerts_test.yml"});
  const TestGroup group;
  Stalling target;
  group.add(target.pid_text());
  Child untraceable(group.running({PYTHON_TOO_OLD}));
  untraceable.await_out("ready");
  Server server({"--cgroup", group.path});
  target.pin();
  await([&] {
    return server.value("event_duration_seconds_count") == 1 && server.value("site_carriers_held") > 0 &&
           server.value("carrier_seconds_total") > 0;
  });
  for (const std::string& name : lines_of(run({"grep", "-oP", R"(\bpintrace_\K\w+)", kAlerts})))
    EXPECT_GE(server.value(name), 0) << name;
}

TEST_F(Serving, IsScrapedAsAFleetByPrometheus) {
  Stalling hung;
  Stalling well;
  const Server first({"-p", hung.pid_text()});
  const Server second({"-p", well.pid_text()});
  const Prometheus prometheus({first.address(), second.address()});
  const auto query = std::bind_front(&Prometheus::query, &prometheus);

  for (int count = 0; count < 3; ++count) well.pin();
  hung.pin();
  hung.hold();
  await(
      [&] { return query("sum(up) == 2 and sum(pintrace_event_duration_seconds_count) == 4").size() == 1; });
  EXPECT_EQ(query("histogram_quantile(0.5, pintrace_event_duration_seconds_bucket) > 0").size(), 2);
  json alerts;
  await([&] {
    return !(alerts = query("ALERTS{alertname='PintraceStarved',pid='" + hung.pid_text() + "'}")).empty();
  });
  EXPECT_EQ(alerts[0]["metric"]["instance"], first.address());
  await([&] { return query("ALERTS{pid='" + well.pid_text() + "'}").empty(); });
}

TEST_F(Serving, GivesPprofTheRecentPastOrTheNextSeconds) {
  Stalling target;
  Server server({"-p", target.pid_text()});
  const auto top = [&](const Words& options) {
    return run(
        Words{"env", "PPROF_TMPDIR=" + scratch / "", "go", "tool", "pprof", "-top", "-sample_index=events"} +
        options + Words{server.url("/debug/pprof/pins")});
  };
  target.pin();
  target.pin();
  await([&] { return server.value("events_total") == 2; });
  EXPECT_THAT(top({}), testing::ContainsRegex(" 2 +100% +hold_carrier"));
  EXPECT_THAT(top({"-seconds", "1"}), HasSubstr("Total samples = 0"));

  Child during(
      curl({"--fail", "--output", scratch / "during", server.url("/debug/pprof/pins?debug=0&seconds=1")}));
  await([&] {
    target.pin();
    return during.has_ended();
  });
  EXPECT_THAT(run({"go", "tool", "pprof", "-top", scratch / "during"}), HasSubstr("hold_carrier"));
}

}  // namespace
