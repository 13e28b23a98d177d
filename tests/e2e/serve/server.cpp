#include "server.hpp"

#include <fstream>

void require_serving_tools() {
  setenv("PATH", (std::string(std::getenv("PATH")) + ":" PROMETHEUS_FOLDER).c_str(), 1);
  const std::string missing =
      run({"sh", "-c",
           "for tool in curl go prometheus promtool; do command -v $tool >/dev/null || echo $tool; done"});
  if (!missing.empty()) skip_test("scripts/test.sh installs what is missing: " + missing);
}

std::string address_after(const std::string& label, const std::string& log) {
  const std::size_t start = log.find(label) + label.size();
  return log.substr(start, log.find_first_of("/ \n", start) - start);
}

Words curl(const Words& arguments) {
  return Words{"curl", "--silent", "--show-error", "--noproxy", "*", "--max-time", "100"} + arguments;
}

Server::Server(const Words& options, const Words& wrapper)
    : Server(AsShipped(), Words{"--threshold", "0", "--events", "pinned"} + options, wrapper) {}

Server::Server(AsShipped /*tag*/, const Words& options, const Words& wrapper)
    : Child(wrapper + judging_command({"serve"}) + Words{"--listen", "127.0.0.1:0"} + options) {
  await_err("pintrace: tracing");
  address_ = address_after("serving http://", err());
}

std::string Server::metrics() const { return run(curl({"--fail", url("/metrics")})); }

double Server::value(const std::string& name, const std::string& labels) const {
  std::optional<double> sum;
  for (const std::string& line : lines_of(metrics())) {
    if (line.substr(0, line.find_first_of("{ ")) == "pintrace_" + name &&
        line.find(labels) != std::string::npos)
      sum = sum.value_or(0) + std::stod(line.substr(line.rfind(' ')));
  }
  return sum.value_or(-1);
}

void Server::stop() {
  signal(SIGTERM);
  await([&] { return has_ended(); });
  EXPECT_EQ(finish(), 0) << err();
}

Prometheus::Prometheus(const Words& addresses) {
  const json targets = {{"targets", addresses}};
  std::ofstream(folder_ / "prometheus.yml")
      << json{{"global", {{"scrape_interval", "500ms"}, {"evaluation_interval", "500ms"}}},
              {"rule_files", {kAlerts}},
              {"scrape_configs", {{{"job_name", "pintrace"}, {"static_configs", {targets}}}}}};
  Child& process =
      process_.emplace(Words{"prometheus", "--config.file", folder_ / "prometheus.yml", "--storage.tsdb.path",
                             folder_ / "data", "--web.listen-address", "127.0.0.1:0"});
  process.await_err("Server is ready");
  process.await_err("Listening on");
  api_ = "http://" + address_after("\"Listening on\" address=", process.err()) + "/api/v1/";
}

json Prometheus::query(const std::string& text) const {
  return json::parse(
      run(curl({"--fail", "--data-urlencode", "query=" + text, api_ + "query"})))["data"]["result"];
}

std::optional<std::string> Prometheus::firing(const std::string& name, const Child& target) const {
  json reply = json::parse(run(curl({"--fail", api_ + "alerts"})));
  for (json& alert : reply["data"]["alerts"]) {
    if (alert["state"] == "firing" && alert["labels"]["alertname"] == name &&
        alert["labels"]["pid"] == target.pid_text())
      return alert["annotations"].value("summary", "");
  }
  return std::nullopt;
}
