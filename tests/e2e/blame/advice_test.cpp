// Each piece of advice is given for its problem, and the problem goes when the program takes it.
#include "blaming.hpp"

namespace {

using Advice = Jvms;
using Cases = std::vector<std::pair<std::string, std::string>>;

Words names_of(const Cases& cases) {
  Words names;
  for (const auto& [name, advice] : cases) names.push_back(name);
  return names;
}

// Returns the advice on each problem.
std::map<std::string, std::string> expect_advice_works(const Words& command, const Cases& cases,
                                                       const Words& options = {}) {
  const Trace trace = Recorded(kLongWaitsOnly + options, command).trace();
  std::map<std::string, json> longest;
  for (const json& event : trace.events) {
    json& known = longest[event["thread"]["name"]];
    if (known.is_null() || event["duration_ns"] > known["duration_ns"]) known = event;
  }
  std::map<std::string, std::string> given;
  for (const auto& [name, advice] : cases) {
    if (longest.contains(name)) given[name] = longest[name].value("advice", "");
    EXPECT_THAT(given[name], HasSubstr(advice)) << name;
    // A fault or a class that is being loaded may be slow on a busy machine, but is another problem.
    for (const json& event : trace.events)
      EXPECT_FALSE(event["thread"]["name"] == name + " fixed" && event["reason"] == longest[name]["reason"])
          << event;
  }
  return given;
}

TEST_F(Advice, OnGreenThreads) {
  expect_advice_works({BLAMED, "advice"}, {{"monitor", "Use green::Mutex in place of the monitor"},
                                           {"native-frame", "Wait outside the native frame"},
                                           {"critical-section", "End the critical section"},
                                           {"declared", "inside green::blocking"},
                                           {"initializer", "Initialize Rates at start-up"},
                                           {"os-mutex", "Use green::Mutex, which"},
                                           {"static", "Initialize this static at start-up"},
                                           {"system-call", "make this call inside green::blocking"},
                                           {"drip", "make this call inside green::blocking"},
                                           {"yield", "Call green::yield()"},
                                           {"compute-pinned", "Compute inside green::blocking"}});
}

const Cases kByMonitors{
    {"own-monitor", "use a ReentrantLock"},
    {"object-wait", "a ReentrantLock and a Condition"},
    {"lock-in-monitor", "take that lock outside"},
    {"slow-owner", "give it up sooner"},
    {"callback", "ConcurrentHashMap.computeIfAbsent holds a monitor while it calls Advised.load"},
    {"foreign-monitor", "PipedInputStream.read waits inside a monitor: hand this call to a pool"}};

TEST_F(Advice, OnMonitorsWhichAnUpgradeMendsToo) {
  auto given = expect_advice_works(java(21, "Advised") + names_of(kByMonitors), kByMonitors);
  for (const auto& [name, advice] : given) EXPECT_THAT(advice, HasSubstr("JDK 24")) << name;
  EXPECT_THAT(given["lock-in-monitor"], Not(HasSubstr("ReentrantLock"))) << "it has one";
  const Trace upgraded =
      Recorded(kLongWaitsOnly + Words{"--events", "pinned"}, java(24, "Advised") + names_of(kByMonitors))
          .trace();
  for (const json& pin : upgraded.events) EXPECT_FALSE(given.contains(pin["thread"]["name"])) << pin;
}

TEST_F(Advice, OnWhatNoUpgradeMends) {
  const Cases cases{{"initializer", "Initialize Advised$Late at start-up"},
                    {"loader", "load the class at start-up"},
                    {"reflection", "through a MethodHandle"},
                    {"native-frame", "hand it to a pool"},
                    {"critical-section", "between Continuation.pin and unpin"},
                    {"native-call", "pool of platform threads"},
                    {"yield", "Call Thread.yield()"}};
  const auto given = expect_advice_works(
      java(25, "Advised", {"-Djdk.reflect.useNativeAccessorOnly=true"}) + names_of(cases), cases);
  for (const auto& [name, advice] : given) EXPECT_THAT(advice, Not(HasSubstr("JDK 24"))) << name;
}

TEST_F(Advice, OnWhatDiffersBetweenReleases) {
  const Cases cases{{"selector", "Run this selector on a platform thread"},
                    {"compute-in-monitor", "Compute on a pool of platform threads"},
                    {"lock-order", "take them in one order"}};
  auto given = expect_advice_works(java(21, "Advised") + names_of(cases), cases);
  EXPECT_THAT(given["lock-order"], Not(HasSubstr("JDK")));
  expect_advice_works(java(25, "Advised", {"-XX:LockingMode=1"}) + Words{"own-monitor"},
                      {{"own-monitor", "remove that flag"}});
  expect_advice_works(java(21, "Advised") + Words{"slow-owner"}, {{"slow-owner", "for less time"}},
                      {"--events", "monitor_enter"});
}

}  // namespace
