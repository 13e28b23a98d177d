#pragma once

#include <deque>

#include "harness/java.hpp"
#include "harness/own_group.hpp"

inline bool is_alarm(const json& dump) {
  return std::ranges::count(Words{"deadlocked", "starved", "stuck", "paused"}, dump.value("verdict", "")) !=
         0;
}

// Checks what goes for every dump: the exit status fits the verdict, and the groups have each thread once.
inline json finish_dump(Child& tracer, const Child& target) {
  const int status = tracer.finish();
  if (status > 1 && tracer.out().empty()) throw std::runtime_error(tracer.err());
  json dump = json::parse(tracer.out());
  const bool is_undecided = dump["verdict"] == "unknown" || dump["verdict"] == "waiting";
  EXPECT_EQ(status, is_alarm(dump) ? 1 : is_undecided ? 3 : 0);
  int grouped = 0;
  for (const json& group : dump["groups"]) grouped += group.value("count", 0);
  EXPECT_EQ(grouped, dump.value("threads", 0));
  EXPECT_LE(dump.value("runnable", 0), grouped);
  EXPECT_EQ(dump["pid"], target.pid());
  return dump;
}

inline json dump_of(const Child& target) {
  Child tracer(dump_command(target.pid_text()));
  return finish_dump(tracer, target);
}

// A dump mostly waits, so a long series takes a few at once. It ends at a fatal failure.
inline void for_each_dump(const Child& target, int dumps, int at_once,
                          const std::function<void(const json&)>& check) {
  std::deque<Child> tracers;
  for (int count = 0; count < dumps && !testing::Test::HasFatalFailure(); ++count, tracers.pop_front()) {
    while (std::ssize(tracers) < std::min(at_once, dumps - count))
      tracers.emplace_back(dump_command(target.pid_text()));
    check(finish_dump(tracers.front(), target));
  }
}

// Takes one dump, once the target says that it has its shape.
inline json expect_verdict(Child& target, const std::string& verdict) {
  target.await_out("stuck");
  json dump = dump_of(target);
  EXPECT_EQ(dump["verdict"], verdict) << dump["diagnosis"] << '\n' << dump["not_checked"];
  return dump;
}

// The same for a target that would be `throttled` on a busy machine, since it computes or often wakes.
inline json expect_verdict_given_cpu(Child& target, const std::string& verdict) {
  target.await_out("stuck");
  const CpuPriority priority(target);
  return expect_verdict(target, verdict);
}

// Each as "THREAD KIND NAME HOLDER".
inline Words waits_in(json dump) {
  Words waits;
  for (json& wait : dump["waits"]) {
    const json& holder = wait.at("held_by");
    waits.push_back(wait["thread"].value("name", "") + " " + wait["waits_for"].value("kind", "") + " " +
                    wait["waits_for"].value("name", "") + " " +
                    (holder.is_null() ? "-" : holder.value("name", "")));
  }
  return waits;
}

inline json of_thread(const json& items, const std::string& name) {
  for (const json& item : items) {
    if (item.contains("thread") && item["thread"]["name"] == name) return item;
  }
  throw std::runtime_error("nothing of thread " + name + " in " + items.dump());
}

// The largest group whose first thread has this name.
inline json group_of(const json& dump, const std::string& name) {
  json largest;
  for (const json& group : dump.at("groups")) {
    if (group["threads"][0]["name"] == name && (largest.is_null() || group["count"] > largest["count"]))
      largest = group;
  }
  if (largest.is_null()) throw std::runtime_error("no group of " + name + " in " + dump.dump());
  return largest;
}

inline void expect_no_alarm(const Child& target, int dumps) {
  for_each_dump(target, dumps, dumps > 10 ? 2 : 1, [](const json& dump) {
    ASSERT_FALSE(is_alarm(dump)) << dump["diagnosis"] << '\n' << dump["groups"][0];
  });
}

// What the dumps of one hang must say.
struct Jam {
  std::string shape, verdict;
  std::string function;  // to change
  std::string kind;      // of what the "request" threads wait for, if there are any
  std::string words;     // of the sentence
};

inline void expect_jam(const Words& command, const Jam& jam, int further_dumps) {
  SCOPED_TRACE(jam.shape);
  Child target(command);
  target.await_out("stuck");
  const CpuPriority priority(target);
  for (int count = 0; count <= further_dumps; ++count) {
    json dump = dump_of(target);
    ASSERT_EQ(dump["verdict"], jam.verdict) << dump["diagnosis"];
    EXPECT_THAT(dump["diagnosis"], HasSubstr(jam.words));
    EXPECT_THAT(dump["blame"].value("function", ""), testing::EndsWith(jam.function)) << dump["diagnosis"];
    if (jam.kind.empty()) continue;
    const json group = group_of(dump, "request");
    EXPECT_EQ(group["waits_for"]["kind"], jam.kind);
    EXPECT_EQ(group["idle"], false);
    EXPECT_EQ(group["moving"], jam.verdict == "contended");
  }
}

inline void expect_never_deadlocked(const Words& command, int dumps) {
  Child target(command);
  target.await_out("stuck");
  std::size_t waits = 0;
  for_each_dump(target, dumps, 3, [&](const json& dump) {
    ASSERT_NE(dump["verdict"], "deadlocked") << dump;
    waits += dump["waits"].size();
    EXPECT_NE(dump["verdict"], "unknown") << "work that moves can be read: " << dump["not_checked"];
  });
  EXPECT_GT(waits, dumps) << "the load has contended locks";
}

// Traces a target until it has its shape, and is still there to be read.
inline Trace trace_until_stuck(const Words& options, const Words& command) {
  Tracer tracer(options + Words{"--"} + command);
  tracer.await_err("stuck");
  return tracer.interrupt();
}

// A file on a disk, whose pages can be evicted. The temporary folder may be in memory.
class DiskFile {
 public:
  DiskFile() = default;
  DiskFile(const DiskFile&) = delete;
  DiskFile& operator=(const DiskFile&) = delete;
  ~DiskFile() { std::remove(path.c_str()); }

  const std::string path = "/var/tmp/pintrace-index-" + std::to_string(getpid());
};
