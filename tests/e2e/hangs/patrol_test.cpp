// What a trace and a recording find by themselves while no carrier is held.
#include <ranges>
#include <set>

#include "blame/blaming.hpp"

namespace {

using Patrol = Jvms;

TEST_F(Patrol, ATraceTellsOfEachStateOnce) {
  for (const auto& [shape, verdict] :
       {std::pair("permits", "stuck"), {"turns", "contended"}, {"join-cycle", "deadlocked"}}) {
    Child target({JAMS, shape});
    target.await_out("stuck");
    Tracer tracer({"-p", target.pid_text()});
    EXPECT_EQ(tracer.first_dump()["verdict"], verdict);
    for (int count = 0; count < 2; ++count) dump_of(target);
    EXPECT_EQ(tracer.interrupt().dumps.size(), 1) << shape;
  }
}

TEST_F(Patrol, ATraceTellsOfAProcessThatIsStopped) {
  Child target({JAMS, "idle"});
  target.await_out("stuck");
  Tracer tracer({"-p", target.pid_text()});
  target.signal(SIGSTOP);
  EXPECT_EQ(tracer.first_dump()["verdict"], "paused");
  EXPECT_EQ(tracer.interrupt().dumps.size(), 1);
}

TEST_F(Patrol, ThreadsThatWaitForWorkGetNoDump) {
  Child jvm(java(25, "Calm") + Words{"idle", "virtual"});
  jvm.await_out("stuck");
  const CpuPriority priority(jvm);
  EXPECT_THAT(Tracer({"--threshold", "10s", "-d", "3s", "-p", jvm.pid_text()}).result().dumps,
              testing::IsEmpty());
}

TEST_F(Patrol, ItsDumpDoesNotCallAShortPinOngoing) {
  Child jvm(java(21, "Jams") + Words{"permits-and-pins", "virtual"});
  jvm.await_out("stuck");
  Tracer tracer({"--events", "pinned", "-p", jvm.pid_text()});
  EXPECT_EQ(tracer.first_dump()["verdict"], "stuck");
  const Trace trace = tracer.interrupt();
  std::set<int> ended;
  for (const json& event : trace.events | std::views::reverse) {
    EXPECT_FALSE(ended.contains(event["id"]) && event["duration_ns"] < 1'000'000'000) << event;
    ended.insert(event["id"].get<int>());
  }
}

TEST_F(Patrol, ADeadlockRecordsAsOneOnEachRelease) {
  for (const int version : {21, 25}) {
    Child jvm(java(version, "Incidents") + Words{"monitors"});
    jvm.await_out("stuck");
    Recorded recorded({"-d", "1500ms", "-p", jvm.pid_text()});
    ASSERT_EQ(recorded.recorder().finish(), 0);
    const json report = recorded.report();
    EXPECT_EQ(report["verdict"], "deadlocked") << version;
    EXPECT_EQ(report["diagnoses"].at(0)["blame"]["function"], "Incidents.transfer");
    EXPECT_EQ(report["diagnoses"].at(0)["chain"].size(), 2);
  }
}

TEST_F(Patrol, ARecordingHasTheWholeDumpAndAFilterKeepsWhatGoesOn) {
  Child target({JAMS, "join-cycle"});
  json live = expect_verdict(target, "deadlocked");
  Recorded recorded({"-d", "4s", "-p", target.pid_text()});
  ASSERT_EQ(recorded.recorder().finish(), 0);
  json stored = recorded.trace().dumps.at(0);
  for (json* dump : {&live, &stored}) {
    for (json& group : dump->at("groups")) {
      for (const char* field : {"age_ns", "age_is_lower_bound"}) group.erase(field);
    }
  }
  for (const char* field :
       {"verdict", "diagnosis", "blame", "chain", "groups", "waits", "holders", "threads", "carriers"})
    EXPECT_EQ(stored[field], live[field]) << field;
  EXPECT_TRUE(stored.contains("carrier_time"));
  EXPECT_EQ(recorded.report({"--since", "3900ms"})["verdict"], "deadlocked");
}

}  // namespace
