// Reports on recordings of the example services.
#include "harness/java.hpp"
#include "made_up.hpp"

namespace {

json find_row(const json& rows, const std::string& function, const std::string& reason) {
  for (const json& row : rows) {
    if (row.at("function") == function && row.value("reason", "").starts_with(reason)) return row;
  }
  throw std::runtime_error("no " + function + " in " + rows.dump());
}

// Records until each function has been a site twice.
std::string record_until(const Words& functions, const Child& service, const std::string& path,
                         const Words& launcher = {}) {
  Child recorder(launcher + Words{PINTRACE, "record", "-o", path, "-p", service.pid_text()});
  recorder.await_err("pintrace: tracing");
  for (const std::string& function : functions) {
    await([&] {
      Child report(report_command({path, "-f", "json", "--frame", function}));
      return report.finish() == 0 && json::parse(report.out()).at("events") >= 2;
    });
  }
  recorder.signal(SIGINT);
  EXPECT_EQ(recorder.finish(), 0);
  return path;
}

using ReportOnGreen = Tracing;
using ReportOnJvms = Jvms;

TEST_F(ReportOnGreen, NamesTheSiteTheBlockerAndTheHosts) {
  Words files;
  for (const std::string host : {"web-1", "web-2"}) {
    Child service({PINNING_SERVICE});
    service.await_out("serving");
    files.push_back(record_until({"load_config"}, service, scratch / host,
                                 {"unshare", "--uts", "sh", "-c", R"(hostname "$0" && exec "$@")", host}));
  }
  const json site = find_row(json_report(files)["sites"], "load_config", "Blocked on monitor enter");
  EXPECT_EQ(site["line"], 22);
  EXPECT_EQ(site["blockers"][0]["name"], "Cache");
  EXPECT_EQ(site["blockers"][0]["holder"], "cache-refresher");
  EXPECT_THAT(site["advice"], HasSubstr("Initialize Config at start-up"));
  const std::string text = run(report_command(files));
  for (const std::string host : {"web-1", "web-2"})
    EXPECT_THAT(text, HasSubstr("(pinning_service) on " + host));

  // The same events, counted by another route.
  std::int64_t total = 0;
  for (const std::string& file : files) {
    std::map<std::int64_t, std::int64_t> durations;
    for (const json& event : Trace(run({PINTRACE, "export", file, "-f", "json"})).events) {
      if (event["reason"] == site["reason"]) durations[event["id"]] = event["duration_ns"];
    }
    for (const auto& [id, duration] : durations) total += duration;
  }
  EXPECT_EQ(site["total_ns"], total);
}

TEST_F(ReportOnJvms, ShowsWhatAnUpgradeFixed) {
  Words files;
  for (const int version : {21, 25}) {
    Child service({home_of(version) + "/bin/java", "-Djdk.virtualThreadScheduler.parallelism=2",
                   SOURCE_DIR "/examples/PinningService.java"});
    service.await_out("serving");
    const Words sites =
        version == 21 ? Words{"renderInvoice", "PinningService$Cache.get"} : Words{"renderInvoice"};
    files.push_back(record_until(sites, service, scratch / std::to_string(version)));
  }
  const json old_site = find_row(json_report({files[0]})["sites"], "PinningService$Cache.refresh", "Slept");
  EXPECT_GT(old_site["victims"], 0);
  EXPECT_THAT(old_site["advice"], HasSubstr("JDK 24 and later"));

  const json changes = json_report({files[1], "--baseline", files[0]})["changes"];
  EXPECT_EQ(find_row(changes, "PinningService$Cache.refresh", "Slept")["change"], "gone");
  const json kept = find_row(changes, "PinningService.renderInvoice", "Blocked in read");
  EXPECT_GT(kept["before"]["count"], 0);
  EXPECT_GT(kept["after"]["count"], 0);
}

}  // namespace
