#include "looping.hpp"

namespace {

std::string in_script(const std::string& comment) { return line_marked("python/callbacks.py", comment); }

void expect_tour(const Words& command, const std::string& thread) {
  const Trace trace = trace_tour(command, R"("operation":"gil")");
  const std::string nap = "blocked sleep " + in_script("nap");
  const std::string crunch = "busy cpu " + in_script("crunch");
  EXPECT_THAT(
      holds_in(trace, "asyncio"),
      ElementsAre(nap, "blocked park " + in_script("take"), "blocked syscall " + in_script("query"),
                  "blocked syscall " + in_script("poll"), crunch, "long_turn sleep " + in_script("drip"),
                  crunch, nap, nap, nap, "blocked gil " + in_script("keep GIL")));
  Words names;
  for (const json& event : trace.events) {
    if (event["ongoing"] == false) names.push_back(event["thread"]["name"]);
    EXPECT_EQ(event["carrier"]["name"], thread);
  }
  EXPECT_THAT(
      names, ElementsAre("nap", "take", "query", "poll", "crunch", "drip", "contexts",
                         "r\u00e9sum\u00e9 \U0001f4a4\x1b[2J", testing::StartsWith("Task-"), thread, thread));
  EXPECT_THAT(event_at(trace, in_script("query"))["waits_on"]["name"], testing::StartsWith("tcp 127.0.0.1:"));
  EXPECT_EQ(event_at(trace, in_script("keep GIL"))["lock"]["owner"]["name"], "hog");
  EXPECT_EQ(trace.events.at(0)["runtime"], "python");
}

class Asyncio : public Looping {};
class AsyncioOn : public Looping, public testing::WithParamInterface<std::tuple<std::string, std::string>> {
 protected:
  static Words script(const std::string& function) {
    return python(std::get<0>(GetParam()), "callbacks.py", {function, std::get<1>(GetParam())});
  }
};
INSTANTIATE_TEST_SUITE_P(Python, AsyncioOn,
                         testing::Combine(testing::Values("system", "3.11", "3.12", "3.13", "3.14"),
                                          testing::Values("own", "uvloop")),
                         [](const auto& one) {
                           std::string name = std::get<0>(one.param) + "_" + std::get<1>(one.param);
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

// Between the holds come a task that yields, a crowd of short ones, and a sleep on another thread.
TEST_P(AsyncioOn, EachHoldHasItsTaskAndItsLineAndNothingElseIsAnEvent) {
  expect_tour(script("tour"), "MainThread");
}

TEST_P(AsyncioOn, ADumpGroupsTheTasksAndNamesWhatHoldsTheLoop) {
  Child idle(script("idle"));
  const json calm = expect_verdict(idle, "waiting");
  EXPECT_EQ(line_of(calm["blame"]), in_script("reply"));
  EXPECT_EQ(calm["scheduler"], "asyncio");
  const json handlers = group_of(calm, "handler");
  EXPECT_EQ(handlers["count"], 40);
  EXPECT_EQ(line_of(handlers["blame"]), in_script("reply"));
  EXPECT_THAT(functions_of(handlers), ElementsAre("await_reply", "handle"));
  EXPECT_EQ(group_of(calm, "consumer")["waits_for"]["kind"], "queue");
  EXPECT_EQ(group_of(calm, "consumer")["stack"][0]["origin"], "runtime");
  for (const char* name : {"consumer", "spare"}) EXPECT_EQ(group_of(calm, name)["idle"], true) << name;

  Child asleep(script("sleep"));
  const json held = expect_verdict(asleep, "starved");
  ASSERT_EQ(held["pins"].size(), 1);
  EXPECT_EQ(held["pins"][0]["thread"]["name"], "sleeper");
  EXPECT_EQ(line_of(held["blame"]), in_script("nap"));
  EXPECT_THAT(held["diagnosis"],
              testing::ContainsRegex(", which call .callbacks.py:[0-9]+. runs on the loop"));
  EXPECT_EQ(held["runnable"], 5);
}

TEST_P(AsyncioOn, ADumpFollowsLocksToTheirOwners) {
  const std::vector<std::array<std::string, 3>> hangs{{"task_locks", "deadlocked", "both"},
                                                      {"thread_locks", "deadlocked", "both on thread"},
                                                      {"await_under_lock", "deadlocked", "await under lock"},
                                                      {"task_line", "stuck", "refresh"}};
  for (const auto& [function, verdict, comment] : hangs) {
    Child target(script(function));
    const json dump = expect_verdict(target, verdict);
    EXPECT_EQ(line_of(dump.value("blame", json::object())), in_script(comment)) << dump["diagnosis"];
  }
}

TEST_F(Asyncio, ALoopOnAnotherThreadAndInsideAContextIsTheSame) {
  expect_tour(python("3.14", "callbacks.py", {"on_thread", "uvloop"}), "worker");
}

TEST_F(Asyncio, ATaskThatComputesForeverIsNamedAfterALateAttach) {
  Child target(python("system", "callbacks.py", {"spin"}));
  const CpuPriority priority(target);
  EXPECT_EQ(line_of(expect_verdict(target, "starved")["blame"]), in_script("crunch"));
  Tracer tracer({"-p", target.pid_text()});
  EXPECT_EQ(tracer.first_dump()["verdict"], "starved");
  EXPECT_EQ(tracer.interrupt().events.at(0)["duration_is_lower_bound"], true);
}

TEST_F(Asyncio, ACollectionIsNoLinesFault) {
  const Trace trace = trace_tour(python("system", "callbacks.py", {"collect"}));
  ASSERT_FALSE(trace.events.empty());
  EXPECT_EQ(trace.events[0]["blame"]["function"], "(garbage collection)");
  EXPECT_THAT(trace.events[0]["advice"], HasSubstr("gc.freeze"));
}

TEST_F(Asyncio, ACheckCountsAFirstCallbackAndAForkedWorkerUnlessToldNotTo) {
  for (const char* function : {"first", "fork_worker"}) {
    Child check(Words{PINTRACE, "check", "--"} + python("system", "callbacks.py", {function}));
    EXPECT_EQ(check.finish(), 1) << check.err();
    EXPECT_THAT(check.out(), testing::ContainsRegex("site  [^\n]*" + in_script("nap")));
  }
  Child without(Words{PINTRACE, "check", "--no-loops", "--", "sh", "-c", R"("$@" && "$0" never)", SCENARIOS} +
                python("system", "callbacks.py", {"first"}));
  EXPECT_EQ(without.finish(), 0) << without.out();
  EXPECT_THAT(without.err(), Not(HasSubstr("skipping")));
}

TEST_F(Asyncio, ACheckCountsBlockingCallsHoweverShortButNotTheLoopsOwnChores) {
  for (const char* loop : {"asyncio", "uvloop"}) {
    SCOPED_TRACE(loop);
    Child brief(Words{PINTRACE, "check", "--"} + python("system", "callbacks.py", {"brief", loop}));
    EXPECT_EQ(brief.finish(), 1) << brief.err();
    for (const char* mark : {"nap", "query", "brief result", "brief child"})
      EXPECT_THAT(brief.out(), testing::ContainsRegex("site  [^\n]*" + in_script(mark)));
    Child sound(Words{PINTRACE, "check", "--"} + python("system", "callbacks.py", {"behave_well", loop}));
    EXPECT_EQ(sound.finish(), 0) << sound.out();
  }
}

TEST_F(Asyncio, ACheckOfAPythonThatRunsNoLoopIsInconclusive) {
  Child check({PINTRACE, "check", "--", "/usr/bin/python3", "-c", "import asyncio, time; time.sleep(0.1)"});
  EXPECT_EQ(check.finish(), 3) << check.out();
}

TEST_F(Asyncio, AProcessInAContainerIsTracedAndDumped) {
  Tracer tracer(Words{"--", "unshare", "--pid", "--fork", "--mount-proc", "--kill-child"} +
                python("system", "callbacks.py", {"sleep"}));
  EXPECT_EQ(tracer.first_dump()["verdict"], "starved");
  const Trace trace = tracer.interrupt();
  const json& dump = trace.dumps.at(0);
  EXPECT_EQ(dump["namespace_pid"], 1);
  EXPECT_EQ(line_of(dump["blame"]), in_script("nap"));
  EXPECT_EQ(dump["not_checked"], json::array());
}

TEST_F(Asyncio, SystemWideTracingFindsLoopsAndLeavesOtherPythonsOut) {
  Child old(python("system", "callbacks.py", {"sleep"}));
  Child plain({"/usr/bin/python3", "-c", "print('waiting', flush=True); input()"});
  old.await_out("stuck");
  plain.await_out("waiting");
  Child server(judging_command({"serve"}) + Words{"--listen", "127.0.0.1:0", "-a"});
  server.await_err("pintrace: tracing");
  const Child fresh(python("3.13", "callbacks.py", {"sleep", "uvloop"}));
  const std::string log = server.err();
  const std::size_t address = log.find("127.0.0.1:");
  const std::string url =
      log.substr(address, log.find_first_not_of("0123456789.:", address) - address) + "/metrics";
  const auto is_held = [&](const Child& target, const std::string& metrics) {
    return testing::Value(metrics,
                          testing::ContainsRegex("pintrace_carriers_held.pid=\"" + target.pid_text() +
                                                 "\"[^\n]*runtime=\"python\". 1\n"));
  };
  std::string metrics;
  await([&] {
    metrics = run({"curl", "--silent", "--noproxy", "*", url});
    return is_held(old, metrics) && is_held(fresh, metrics);
  });
  EXPECT_THAT(metrics, Not(HasSubstr("pid=\"" + plain.pid_text() + "\"")));
  EXPECT_THAT(metrics, Not(HasSubstr("runnable_threads{pid=\"" + old.pid_text() + "\"")));
  EXPECT_THAT(dump_of(plain)["diagnosis"], HasSubstr("no event loop runs"));
  EXPECT_THAT(run({PINTRACE, "doctor", "-p", old.pid_text()}), HasSubstr("attached to the Python in"));
}

}  // namespace
