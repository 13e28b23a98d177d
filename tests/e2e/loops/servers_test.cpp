// Servers on Netty's HTTP codec and on aiohttp.
#include "looping.hpp"

namespace {

class WebServer : public Looping, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Looping::SetUp();
    priority.emplace();
    server.emplace(is_netty() ? netty(21, {"WebServer"}) : python("system", "web_server.py", {GetParam()}));
    server->await_out("\n");
    const std::string line = lines_of(server->out()).at(0);
    url = line.substr(line.find("http"));
    // The first requests load classes and modules.
    run(load("/", 8, "1s"));
  }

  static bool is_netty() { return GetParam() == "netty"; }
  static std::string line(const std::string& comment) {
    return line_marked(is_netty() ? "java/netty/WebServer.java" : "python/web_server.py", comment);
  }
  [[nodiscard]] Words load(const std::string& path, int connections, const std::string& time = "10m") const {
    return {"wrk", "-t1", "-c" + std::to_string(connections), "-d" + time, "--timeout", "1m", url + path};
  }

  // With few connections the same sockets are ready in each round, and with many, one round is long.
  void expect_no_blame(const std::string& time) {
    Tracer tracer(Words{"--threshold", "100ms", "-p", server->pid_text()});
    for (const auto& [path, connections] : {std::pair("/", 64), {"/work", 4}, {"/work", 600}})
      EXPECT_THAT(run(load(path, connections, time)), Not(HasSubstr("Non-2xx")));
    run({"curl", "--silent", "--noproxy", "*", url + "/heavy"});
    await([&] {
      return testing::Value(tracer.out(), testing::ContainsRegex(R"("busy"[^{]*"ongoing":false)"));
    });
    EXPECT_THAT(holds_in(tracer.interrupt(), is_netty() ? "netty" : "asyncio"),
                ElementsAre("busy cpu " + line("compute")));
  }

  std::optional<CpuPriority> priority;
  std::optional<Child> server;
  std::string url;
};
INSTANTIATE_TEST_SUITE_P(Real, WebServer, testing::Values("netty", "aiohttp", "uvloop"),
                         [](const auto& one) { return one.param; });

TEST_P(WebServer, SaturationBlamesNoHandlerAndAHeavyOneIsStillSeen) {
  {
    const Child clients(load("/work", 32));
    server->await_out("steady /work");
    const json dump = dump_of(*server);
    EXPECT_EQ(dump["verdict"], "saturated") << dump["diagnosis"];
    EXPECT_FALSE(dump.contains("blame"));
  }
  expect_no_blame("2s");
}

TEST_P(WebServer, ABlockingHandlerIsNamedByEveryCommand) {
  for (const std::string path : {"short", "slow"}) {
    SCOPED_TRACE(path);
    const Child clients(load("/" + path, 8));
    server->await_out("steady /" + path);
    Recorded recorded({"-p", server->pid_text(), "-d", "2s"});
    ASSERT_EQ(recorded.recorder().finish(), 0);
    const json report = recorded.report();
    EXPECT_EQ(report["verdict"], "starved");
    EXPECT_EQ(line_of(report["sites"].at(0)), line(path));
    for (const char* format : {"folded", "perf-script", "chrome-trace"}) {
      EXPECT_THAT(run({PINTRACE, "export", recorded.path(), "--samples", "-f", format}),
                  HasSubstr(is_netty() ? "channelRead0" : "answer"));
    }
    json dump = dump_of(*server);
    EXPECT_EQ(dump["verdict"], "starved") << dump["diagnosis"];
    EXPECT_EQ(line_of(dump.value("blame", json::object())), line(path)) << dump["diagnosis"];
    const json& hold = dump["pins"].empty() ? dump["recent_sites"].at(0)["example"] : dump["pins"][0];
    EXPECT_TRUE(std::ranges::any_of(hold["stack"], [](const json& frame) {
      return frame["origin"] == "library" &&
             frame.value("module", "").starts_with(is_netty() ? "netty-transport" : "aiohttp");
    }));
  }
}

class WebServerSoak : public WebServer {};
INSTANTIATE_TEST_SUITE_P(Real, WebServerSoak, testing::Values("netty", "aiohttp", "uvloop"),
                         [](const auto& one) { return one.param; });

TEST_P(WebServerSoak, AMinuteOfSaturationBlamesNoHandler) { expect_no_blame("20s"); }

}  // namespace
