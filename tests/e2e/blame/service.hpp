// A service on real libraries: Tomcat, HikariCP, PostgreSQL and its driver, Caffeine, DBCP and log4j.
#pragma once

#include <arpa/inet.h>

#include <fstream>

#include "blaming.hpp"
#include "building.hpp"

// On a free port of the loopback interface.
class Postgres {
 public:
  Postgres() : port_(free_port()) {
    std::string programs;
    std::error_code missing;
    for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", missing))
      programs = version.path() / "bin/";
    if (programs.empty()) skip_test("this test needs PostgreSQL; run scripts/install-deps.sh test");
    // It refuses to run as root.
    const Words as_nobody{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                          "env",     "--chdir=/"};
    run(as_nobody +
        Words{programs + "initdb", "--no-sync", "--auth=trust", "--username=tickets", folder_ / "data"});
    server_.emplace(as_nobody + Words{programs + "postgres", "-D", folder_ / "data", "-p", port_, "-h",
                                      "127.0.0.1", "-k", "", "-F", "--shared_buffers=8MB"});
    server_->await_err("ready to accept connections");
  }
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() {
    server_->signal(SIGQUIT);
    server_->finish();
  }

  [[nodiscard]] const std::string& port() const { return port_; }

 private:
  static std::string free_port() {
    const pintrace::Fd probe(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    if (bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
        getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
      throw std::runtime_error("there is no free port");
    return std::to_string(ntohs(address.sin_port));
  }

  Scratch folder_;
  std::string port_;
  std::optional<Child> server_;
};

class TicketOffice : public Jvms {
 protected:
  void SetUp() override {
    Jvms::SetUp();
    for (const std::string& jar : lines_of(read_file(SOURCE_DIR "/tests/e2e/java/service/libraries.txt"))) {
      if (!std::filesystem::exists(jar))
        skip_test("this test needs " + jar + "; run scripts/install-deps.sh test");
      class_path += ":" + jar;
    }
    compile_folder("service", scratch / "classes", {"-cp", class_path});
    class_path.insert(0, make_jar(scratch / "tickets.jar", scratch / "classes", {"com"}));
    database.emplace();
  }

  Words start(const std::string& main, const std::string& argument, const Words& flags = {},
              int version = 21) {
    return Words{home_of(version) + "/bin/java", "-Xmx256m", "-Djdk.virtualThreadScheduler.parallelism=2",
                 "-cp", class_path} +
           flags + Words{"com.example.tickets." + main, argument, database->port()};
  }

  static Words load(Child& server, const std::string& path, int connections) {
    server.await_out(" serving");
    return {"wrk", "-t1", "-c" + std::to_string(connections), "-d10m",
            "http://127.0.0.1:" + std::to_string(std::stoi(server.out())) + path};
  }

  // Options for `load`, with which it leaves the CPUs mostly idle.
  [[nodiscard]] Words lightly() const {
    std::ofstream(scratch / "pace.lua") << "function delay() return 40 end";
    return {"--script", scratch / "pace.lua"};
  }

  static std::string line_in(const std::string& file, const std::string& comment) {
    return line_marked("java/service/com/example/tickets/" + file, comment);
  }

  std::string class_path;
  std::optional<Postgres> database;
};
