#include "server.hpp"

void Serving::SetUp() {
  Tracing::SetUp();
  setenv("PATH", (std::string(std::getenv("PATH")) + ":" PROMETHEUS_FOLDER).c_str(), 1);
  const std::string missing =
      run({"sh", "-c",
           "for tool in curl go prometheus promtool; do command -v $tool >/dev/null || echo $tool; done"});
  if (missing.empty()) return;
  const std::string how = "scripts/test.sh installs what is missing: " + missing;
  ASSERT_STRNE(std::getenv("CI"), "true") << how;
  GTEST_SKIP() << how;
}

std::string address_after(const std::string& label, const std::string& log) {
  const std::size_t start = log.find(label) + label.size();
  return log.substr(start, log.find_first_of("/ \n", start) - start);
}

Words curl(const Words& arguments) {
  return Words{"curl", "--silent", "--show-error", "--noproxy", "*", "--max-time", "100"} + arguments;
}

Server::Server(const Words& options, const Words& wrapper)
    : Child(wrapper +
            Words{PINTRACE, "serve", "--listen", "127.0.0.1:0", "--threshold", "0", "--events", "pinned"} +
            options) {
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
