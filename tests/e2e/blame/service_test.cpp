// What is blamed in the service on real libraries.
#include <fstream>

#include "service.hpp"

namespace {

struct Incident {
  std::string path, file, comment;
  std::string pinned_by;  // a module
  std::string awaited;
};

class Service : public TicketOffice {
 protected:
  void expect_blamed(const Incident& incident, const Words& flags) {
    SCOPED_TRACE(incident.path);
    const std::string line = line_in(incident.file, incident.comment);
    Child server(start("Server", scratch / "tomcat", flags));
    const Child clients(load(server, incident.path, 16));
    server.await_out("steady");

    Recorded recorded({"-p", server.pid_text(), "-d", "2s"});
    ASSERT_EQ(recorded.recorder().finish(), 0);
    const json report = recorded.report();
    const json& site = report["sites"].at(0);
    EXPECT_EQ(report["verdict"], "starved");
    EXPECT_EQ(line_of(site), line) << site;
    EXPECT_EQ(site["module"], "tickets.jar");
    EXPECT_THAT(site["pinned_by"].value("module", ""), testing::StartsWith(incident.pinned_by));
    EXPECT_THAT(site["blockers"].at(0).value("name", ""), HasSubstr(incident.awaited));
    const json dump = dump_of(server);
    EXPECT_EQ(dump["verdict"], "starved") << dump["diagnosis"];
    EXPECT_EQ(line_of(dump["blame"]), line) << dump["diagnosis"];
  }

  std::string expect_check(int status, const Words& options, const std::string& suite) {
    Child check(Words{PINTRACE, "check"} + options + Words{"--"} + start("suite.Suite", suite));
    EXPECT_EQ(check.finish(), status) << check.out() << check.err();
    return check.out();
  }

  void expect_steady_checks(int runs) {
    std::ofstream(scratch / "driver") << "pinned-by: org.postgresql.*\n";
    const Words options{"--allow", scratch / "driver"};
    for (int count = 0; count < runs; ++count) {
      EXPECT_THAT(expect_check(1, options, "pinning"),
                  testing::ContainsRegex("site  [^\n]*" + line_in("Seats.java", "book")));
      expect_check(0, options, "clean");
    }
  }

  // As it starts, under light load, and then idle.
  void expect_sound(int version, const std::string& kind, const std::string& threads, int dumps_each) {
    SCOPED_TRACE(kind + " on " + std::to_string(version) + " with " + threads + " threads");
    Child server(start("Sound", kind, {}, version) + Words{scratch / "tomcat", threads});
    server.await_err("starting");
    while (server.out().empty() && !HasFailure()) expect_no_alarm(server, 1);
    {
      const Child clients(load(server, "/", 4));
      expect_no_alarm(server, dumps_each);
    }
    expect_no_alarm(server, dumps_each);
    const CpuPriority priority(server);
    const json idle = dump_of(server);
    EXPECT_EQ(idle["verdict"], "healthy") << idle["diagnosis"];
  }
};

TEST_F(Service, EachIncidentIsBlamedOnItsLine) {
  const CpuPriority priority;
  database.emplace();  // so that it has the priority too
  const std::string peer = "127.0.0.1:" + database->port();
  expect_blamed({"/seats", "Seats.java", "book", "tickets.jar", peer}, {agent("21")});
  expect_blamed({"/fares", "Fares.java", "fare", "java.base", peer}, {"-XX:+UseZGC", "-XX:+ZGenerational"});
  expect_blamed({"/journal", "Journal.java", "note", "log4j", "tcp 127.0.0.1:"}, {"-XX:+UseParallelGC"});
  expect_blamed({"/archive", "Archive.java", "search", "commons-pool", "Latch"},
                {"-Djdk.virtualThreadScheduler.maxPoolSize=4"});

  Child server(start("Server", scratch / "tomcat"));
  {
    const Child warm_up(load(server, "/quiet", 2));
    server.await_out("steady");
  }
  const Child clients(load(server, "/quiet", 2) + lightly());
  const json dump = dump_of(server);
  EXPECT_EQ(dump["verdict"], "healthy") << dump["diagnosis"];
  Recorded recorded({"-p", server.pid_text(), "-d", "2s"});
  ASSERT_EQ(recorded.recorder().finish(), 0);
  EXPECT_THAT(recorded.report()["diagnoses"], testing::IsEmpty())
      << "quick queries under light load are no stall";
}

TEST_F(Service, AnExhaustedPoolIsBlamedOnTheSecondConnection) {
  Child server(start("Server", scratch / "tomcat", {}, 25));
  const Child clients(load(server, "/refund", 16));
  server.await_out("steady");
  const json dump = dump_of(server);
  ASSERT_EQ(dump["verdict"], "stuck") << dump["diagnosis"];
  EXPECT_TRUE(dump.contains("advice"));
  EXPECT_EQ(line_of(dump["blame"]), line_in("Refunds.java", "audit"));
  EXPECT_THAT(dump["diagnosis"],
              testing::AllOf(HasSubstr("HikariPool"), HasSubstr("6 of them have one already")));
}

TEST_F(Service, SoundServersRaiseNoAlarm) {
  expect_sound(25, "tomcat", "virtual", 3);
  expect_sound(21, "jetty", "platform", 3);
}

TEST_F(Service, AStrictCheckGivesTheSameResultEachTime) {
  expect_steady_checks(2);
  std::ofstream(scratch / "old") << "com.zaxxer.*\norg.postgresql.*\n";
  EXPECT_THAT(expect_check(1, {"--allow", scratch / "old"}, "pinning"),
              testing::ContainsRegex("site  [^\n]*" + line_in("Seats.java", "book")));
  EXPECT_THAT(lines_of(expect_check(3, {}, "platform")).back(), HasSubstr("nothing ran that it can check"));
}

class ServiceSoak : public Service {};

TEST_F(ServiceSoak, FiveHundredDumpsOfSoundServersRaiseNoAlarm) {
  for (const int version : {21, 25}) {
    expect_sound(version, "jetty", "platform", 25);
    for (const char* kind : {"tomcat", "jdk"}) {
      for (const char* threads : {"virtual", "platform"}) expect_sound(version, kind, threads, 25);
    }
  }
}

TEST_F(ServiceSoak, TwentyStrictChecksAgree) { expect_steady_checks(20); }

}  // namespace
