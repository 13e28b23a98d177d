// What serve finds by itself, and the alerts that follow.
#include <fstream>
#include <list>

#include "blame/service.hpp"
#include "verdict_series.hpp"

namespace {

json first_saved(const std::string& folder, const Child& target) {
  std::map<std::string, json> by_time;
  await([&] {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      json dump = json::parse(read_file(file.path()), nullptr, /*allow_exceptions=*/false);
      if (dump.is_object() && dump["pid"] == target.pid()) by_time[file.path()] = std::move(dump);
    }
    return !by_time.empty();
  });
  return by_time.begin()->second;
}

class Alerts : public TicketOffice {
 protected:
  void SetUp() override {
    TicketOffice::SetUp();
    require_serving_tools();
  }
};

TEST_F(Serving, ReachesEachVerdictOfADumpAndSavesThatDump) {
  const std::vector<std::pair<std::string, std::string>> shapes{
      {"permits", "stuck"}, {"turns", "contended"}, {"join-cycle", "deadlocked"}, {"idle", "paused"}};
  std::deque<Child> targets;
  Words options{"--dump-dir", scratch / "dumps"};
  for (const auto& [shape, verdict] : shapes) {
    targets.emplace_back(Words{JAMS, shape}).await_out("stuck");
    options = options + Words{"-p", targets.back().pid_text()};
  }
  const Server server(Server::AsShipped(), options);
  const Child& idle = targets.back();
  EXPECT_THAT(next_verdict(server, idle), says("healthy"));
  idle.suspend();
  next_verdict(server, idle, says("healthy"));
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const json dump = first_saved(scratch / "dumps", targets[index]);
    EXPECT_EQ(dump["verdict"], shapes[index].second);
    EXPECT_THAT(next_verdict(server, targets[index]),
                says(shapes[index].second, dump.contains("blame") ? line_of(dump["blame"]) : "line=\"\""));
    EXPECT_EQ(dump.contains("blame"), &targets[index] != &idle);
  }
  const std::string paused = pid_label(idle) + R"(,process="jams",runtime="green",state="paused")";
  await([&] { return server.value("carrier_seconds_total", paused) > 0; });
  idle.signal(SIGCONT);
  EXPECT_THAT(next_verdict(server, idle, says("paused")), says("healthy"));
  EXPECT_THAT(series_of(server, "process_info", idle), HasSubstr(R"(program="jams")"));
  EXPECT_THAT(server.metrics(), Not(HasSubstr("request"))) << "the names of threads stay in the dumps";
  std::ofstream(scratch / "metrics") << server.metrics();
  run({"sh", "-c", "promtool check metrics <$0", scratch / "metrics"});
}

TEST_F(Serving, FollowsTheLineWhileTheVerdictStays) {
  Child target({JAMS, "moving-turns"});
  target.await_out("stuck");
  Server server(Server::AsShipped(), {"-p", target.pid_text()});
  const std::string at_first = next_verdict(server, target);
  EXPECT_THAT(at_first, says("contended", "book"));
  target.signal(SIGUSR1);
  EXPECT_THAT(next_verdict(server, target, at_first), says("contended", "reconcile"));
  server.await_err("reconcile");
}

TEST_F(Serving, FindsCarriersThatGetNoCpu) {
  const Child hog({"taskset", "--cpu-list", "0", "sh", "-c", "while :; do :; done"});
  Child target({"taskset", "--cpu-list", "0", "nice", "-n", "10", JAMS, "compute"});
  target.await_out("stuck");
  const Server server(Server::AsShipped(), {"--dump-dir", scratch / "dumps", "-p", target.pid_text()});
  EXPECT_THAT(next_verdict(server, target), says("throttled"));
  EXPECT_EQ(first_saved(scratch / "dumps", target)["verdict"], "throttled");
}

TEST_F(Alerts, ShortPinsAndAnExhaustedPoolAreFoundWithTheirLines) {
  const CpuPriority priority;
  database.emplace();  // so that it has the priority too
  for (const auto& [version, path, verdict, line] :
       {std::tuple(21, "/fares", "starved", line_in("Fares.java", "fare")),
        {25, "/refund", "stuck", line_in("Refunds.java", "audit")}}) {
    Child service(start("Server", scratch / "tomcat", {}, version));
    const Child clients(load(service, path, 16));
    service.await_out("steady");
    const Server server(Server::AsShipped(), {"-p", service.pid_text()});
    EXPECT_THAT(next_verdict(server, service), says(verdict, line));
    EXPECT_THAT(series_of(server, "process_info", service),
                HasSubstr(R"(program="com.example.tickets.Server")"));
    EXPECT_GT(server.value("stalls_total", verdict), 0);
    if (version == 21) await([&] { return server.value("site_carriers_held", line) > 0.5; });
  }
}

class AlertsSoak : public Alerts {};

TEST_F(AlertsSoak, EachIncidentFiresItsAlertWithItsLine) {
  Child starved(start("Server", scratch / "first")), stuck(start("Server", scratch / "second", {}, 25));
  Child contended(start("Server", scratch / "third", {}, 25));
  Child deadlocked(java(25, "Incidents") + Words{"monitors"}), paused({JAMS, "idle"});
  const Child first(load(starved, "/seats", 16)), second(load(stuck, "/refund", 16)),
      third(load(contended, "/seats", 16));
  for (Child* service : {&starved, &stuck, &contended}) service->await_out("steady");
  deadlocked.await_out("stuck");
  paused.await_out("stuck");
  Words options;
  for (const Child* target : {&starved, &stuck, &contended, &deadlocked, &paused})
    options = options + Words{"-p", target->pid_text()};
  const Server server(Server::AsShipped(), options);
  paused.signal(SIGSTOP);
  const Prometheus prometheus({server.address()});
  const auto expect_alert = [&](const std::string& name, const Child& target, const std::string& words) {
    std::optional<std::string> summary;
    await([&] { return (summary = prometheus.firing(name, target)).has_value(); });
    EXPECT_THAT(summary.value_or(""), HasSubstr(words));
  };
  expect_alert("PintraceDeadlocked", deadlocked, "is deadlocked at Incidents.transfer (Incidents.java:");
  expect_alert("PintraceStarved", starved, line_in("Seats.java", "book"));
  expect_alert("PintraceStuck", stuck, line_in("Refunds.java", "audit"));
  expect_alert("PintracePaused", paused, "jams on " + server.address() + " is paused");
  expect_alert("PintraceContended", contended, line_in("Seats.java", "book"));
}

TEST_F(AlertsSoak, TenHealthyMinutesFireNone) {
  std::list<Child> services, clients;
  Words options;
  for (const int version : {21, 25}) {
    Child& service = services.emplace_back(start("Server", scratch / std::to_string(version), {}, version));
    run(load(service, "/quiet", 1) + Words{"-d5s"});  // it loads its classes
    clients.emplace_back(load(service, "/quiet", 2) + Words{"-d15m"} + lightly());
    options = options + Words{"-p", service.pid_text()};
  }
  const Server server(Server::AsShipped(), options);
  const Prometheus prometheus({server.address()});
  for (int minutes = 1; minutes <= 10; ++minutes) {
    await([&] {
      std::this_thread::sleep_for(std::chrono::seconds(1));  // since each query starts a process
      return !prometheus.query("pintrace_processes offset " + std::to_string(minutes) + "m == 2").empty();
    });
  }
  // Whether they get the CPUs depends on what else the machine runs.
  EXPECT_EQ(
      prometheus.query("count_over_time(ALERTS{alertstate='firing',alertname!='PintraceThrottled'}[1h])"),
      json::array())
      << server.err();
  EXPECT_EQ(prometheus.query("count_over_time(pintrace_verdict{verdict='healthy'}[1h])").size(), 2);
  for (Child& client : clients) EXPECT_FALSE(client.has_ended());
}

}  // namespace
