// Clients that are wrong, slow or rude, and addresses that cannot be had.
#include <arpa/inet.h>
#include <sys/xattr.h>

#include <array>

#include "server.hpp"

namespace {

using pintrace::Fd;

Fd send_to(const Server& server, const std::string& bytes) {
  const std::string& address = server.address();
  const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)));
  const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  Fd client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer), 0);
  send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return client;
}

std::string status_of(const Server& server, const std::string& path, const Words& options = {}) {
  return run(curl(Words{"--output", "/dev/null", "--write-out", "%{http_code}", server.url(path)} + options));
}

// Only those of TCP, since the first event opens another, to the process that reads symbols.
std::size_t sockets_of(const Child& process) {
  std::size_t count = 0;
  for (const auto& fd : std::filesystem::directory_iterator("/proc/" + process.pid_text() + "/fd")) {
    std::array<char, 32> protocol{};
    getxattr(fd.path().c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
    if (std::string_view(protocol.data()).starts_with("TCP")) ++count;
  }
  return count;
}

TEST_F(Serving, SaysWhatIsWrongWithARequest) {
  Stalling target;
  const Server server({"-p", target.pid_text()});
  EXPECT_THAT(run(curl({server.url("/")})), HasSubstr("/metrics"));
  EXPECT_EQ(status_of(server, "/metrics?x=1", {"--head"}), "200");
  EXPECT_EQ(status_of(server, "/metric"), "404");
  EXPECT_EQ(status_of(server, "/metrics", {"--data", "x"}), "405");
  for (const std::string seconds : {"", "0", "-1", "1.5", "3601", "99999999999999999999"})
    EXPECT_EQ(status_of(server, "/debug/pprof/pins?seconds=" + seconds), "400") << seconds;
}

TEST_F(Serving, TakesFewProfilesAtOnceAndForgetsThoseOfClientsThatLeft) {
  Stalling target;
  const Server server({"-p", target.pid_text()});
  std::vector<Fd> waiting(4);
  for (Fd& client : waiting) client = send_to(server, "GET /debug/pprof/pins?seconds=3600 HTTP/1.1\r\n\r\n");
  EXPECT_EQ(status_of(server, "/debug/pprof/pins?seconds=1"), "429");
  EXPECT_EQ(status_of(server, "/debug/pprof/pins"), "200");
  waiting.pop_back();
  await([&] { return status_of(server, "/debug/pprof/pins?seconds=1") == "200"; });
}

TEST_F(Serving, GoesOnAmongRudeClients) {
  Stalling target;
  Server server({"-p", target.pid_text()});
  const std::size_t before = sockets_of(server);
  ASSERT_GT(before, 0) << "it listens";
  const Words requests{"",
                       "GET /metrics HTTP/1.1\r\nHost: never",
                       "GET /metrics HTTP/1.1\r\n\r\n",
                       "GET /debug/pprof/pins HTTP/1.1\r\n\r\n",
                       "GET /" + std::string(20'000, 'x'),
                       "POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
                       std::string("\x16\x03\x01\0\xff\r\n\r\n", 9)};
  std::vector<Fd> clients;
  for (int round = 0; round < 60; ++round) {
    for (const std::string& request : requests) {
      clients.push_back(send_to(server, request));
      send_to(server, request);  // and hangs up at once
    }
  }
  target.pin();
  await([&] { return server.value("events_total") == 1; });
  EXPECT_LE(sockets_of(server), before + 33);
  await([&] { return sockets_of(server) == before; });  // though those that never finished are still there
  const Fd idle = send_to(server, "");
  server.stop();
}

// In a network namespace that has only loopback, and whose sockets of IPv6 take no IPv4 by default.
TEST_F(Serving, APortOnEveryInterfaceTakesBothIpFamilies) {
  Stalling target;
  const Server server(
      {"--listen", ":9464", "-p", target.pid_text()},
      {"unshare", "--net", "sh", "-c",
       R"(busybox ip link set lo up && echo 1 >/proc/sys/net/ipv6/bindv6only && exec "$@")", "sh"});
  for (const std::string host : {"127.0.0.1", "[::1]"}) {
    EXPECT_THAT(run(Words{"nsenter", "--net", "--target", server.pid_text()} +
                    curl({"http://" + host + ":9464/metrics"})),
                HasSubstr("pintrace_processes"));
  }
}

TEST_F(Serving, RunsNothingIfThePortIsTaken) {
  Stalling target;
  const Server server({"-p", target.pid_text()});
  Child second({PINTRACE, "serve", "--listen", server.address(), "--record", scratch / "new.rec", "--",
                "echo", "ran"});
  EXPECT_EQ(second.finish(), 3);
  EXPECT_EQ(second.out(), "");
  EXPECT_THAT(lines_of(second.err()), ElementsAre(testing::ContainsRegex("already in use.*--listen")));
  EXPECT_FALSE(std::filesystem::exists(scratch / "new.rec"));
}

TEST_F(Serving, LeavesACommandNeitherItsPortNorItsSignalMask) {
  const Words command{"env", "--list-signal-handling", "sh", "-c", "ls /proc/$$/fd; exit 7"};
  Child alone(command);
  Server server(Words{"--"} + command);
  EXPECT_EQ(server.finish(), alone.finish());
  EXPECT_EQ(server.out(), alone.out());
  EXPECT_THAT(server.err(), Not(HasSubstr("BLOCK")));
}

}  // namespace
