// The answer for one moment, ready to be shown: the findings in words, and where the threads stand.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/demand.hpp"
#include "model/event.hpp"
#include "model/runtime_build.hpp"
#include "model/verdict.hpp"
#include "model/waits.hpp"

namespace pintrace {

struct Evidence;

// The headline of a dump: its worst finding, and the process that has it.
struct Diagnosis {
  std::chrono::system_clock::time_point time;
  std::uint32_t pid = 0;
  std::string process_name;
  RuntimeKind runtime = RuntimeKind::green;
  SchedulerKind scheduler = SchedulerKind::green;  // of several, the one that is worst off
  Verdict verdict = Verdict::healthy;
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;
  std::string sentence;        // names the culprit and the line to change
  bool follows_stall = false;  // a trace took it because every carrier had been held for a second
  bool is_repeat = false;      // an earlier dump has told of the same state; it is not stored

  static void fields(auto& self, auto visit) {
    visit({1, "unix_time_ns"}, self.time);
    visit({2, "pid"}, self.pid);
    visit({3, "process"}, self.process_name);
    visit({4, "runtime"}, self.runtime);
    visit({5, "scheduler"}, self.scheduler);
    visit({6, "verdict"}, self.verdict);
    visit({7, "carriers"}, self.carriers);
    visit({8, "held"}, self.held);
    visit({9, "sentence"}, self.sentence);
    visit({10, "follows_stall"}, self.follows_stall);
  }
};

// The state that a process's last dump told of is over, or the process is.
struct Recovery {
  std::chrono::system_clock::time_point time;
  std::uint32_t pid = 0;
};

struct ResourceView {
  WaitKind kind = WaitKind::carrier;
  std::string name;
  std::uint64_t address = 0;
  std::optional<ThreadName> holder;
  std::optional<ThreadName> next_in_line;  // of a lock that is free: it was woken, and has no carrier
  bool holder_has_ended = false;
  bool is_queued = false;  // the task that is to complete it is in the queue of its holder's loop

  static void fields(auto& self, auto visit) {
    visit({1, "kind", InJson::never}, self.kind);
    visit({2, "name", InJson::never}, self.name);
    visit({3, "address", InJson::never}, self.address);
    visit({4, "held_by", InJson::or_null}, self.holder);
    visit({5, "holder_has_ended", InJson::unless_empty}, self.holder_has_ended);
    visit({6, "next_in_line"}, self.next_in_line);
    visit({7, "is_queued", InJson::never}, self.is_queued);
  }
};

struct Waiter {
  ThreadName thread;
  bool timed = false;
  bool in_deadlock = false;  // it can never go on

  static void fields(auto& self, auto visit) {
    visit({1, "thread"}, self.thread);
    visit({2, "timed", InJson::unless_empty}, self.timed);
    visit({3, "deadlocked", InJson::unless_empty}, self.in_deadlock);
  }
};

// All the victims of one resource.
struct WaitGroup {
  ResourceView resource;
  std::vector<Waiter> waiters;

  static void fields(auto& self, auto visit) {
    visit({1, "waits_for"}, self.resource);
    visit({2, "waiters"}, self.waiters);
  }
};

// A thread that matters to the verdict, and has no event among the pins.
struct ThreadView {
  ThreadName thread;
  Activity activity = Activity::unmounted;
  std::shared_ptr<const Stack> stack = std::make_shared<const Stack>();
  std::vector<HeldMonitor> held_monitors;

  static void fields(auto& self, auto visit) {
    visit({1, "thread"}, self.thread);
    visit({2, "state"}, self.activity);
    visit({3, "held_monitors"}, self.held_monitors);
    visit({4, "stack"}, self.stack);
  }
};

// A carrier that is not held.
struct FreeCarrier {
  OsThread os_thread;
  std::optional<ThreadName> thread;

  static void fields(auto& self, auto visit) {
    visit({1, "carrier"}, self.os_thread);
    visit({2, "thread"}, self.thread);
  }
};

// One site's part in the holds of the last moments.
struct RecentSite {
  Event example;
  std::uint32_t percent = 0;  // of the carriers' time, with that of its victims

  static void fields(auto& self, auto visit) {
    visit({1, "percent"}, self.percent);
    visit({2, "example"}, self.example);
  }
};

// Threads that wait for the same thing at the same place.
struct Group {
  static constexpr std::size_t kMostNamed = 5;

  std::uint64_t count = 0;
  std::vector<ThreadName> threads;  // the first few
  ResourceView waits_for;
  bool idle = false;  // it waits for work
  bool moving = false;
  bool is_cause = false;                            // a finding leads to it
  std::optional<std::chrono::nanoseconds> silence;  // of a socket: since its last byte either way
  // Of its oldest wait, where known.
  std::optional<std::chrono::nanoseconds> age;
  bool age_is_lower_bound = false;  // the wait may be much older, as when only the dump has seen it last
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<Frame> blame;  // the user's line in its stack
  std::shared_ptr<const Stack> stack = std::make_shared<const Stack>();
  std::vector<HeldMonitor> held_monitors;  // by its first thread

  static void fields(auto& self, auto visit) {
    visit({1, "count"}, self.count);
    visit({2, "threads"}, self.threads);
    visit({3, "waits_for"}, self.waits_for);
    visit({4, "idle"}, self.idle);
    visit({5, "moving"}, self.moving);
    visit({6, "is_cause", InJson::never}, self.is_cause);
    visit({7, "silent_ns"}, self.silence);
    visit({8, "blame", InJson::or_null}, self.blame);
    visit({9, "stack"}, self.stack);
    visit({10, "held_monitors", InJson::never}, self.held_monitors);
    visit({11, "age_ns"}, self.age);
    visit({12, "age_is_lower_bound", InJson::unless_empty}, self.age_is_lower_bound);
    visit({13, "timeout_ns"}, self.timeout);
  }
};

// One link in the chain from those who wait to the cause.
struct Step {
  std::string text;  // as in "debit #21 waits for monitor Ledger, held by credit #22"
  std::optional<Frame> frame;
  std::uint32_t pid = 0;
  std::string process{};
  bool inferred = false;  // its tie to the step before is a guess

  static void fields(auto& self, auto visit) {
    visit({1, "text"}, self.text);
    visit({2, "frame"}, self.frame);
    visit({3, "pid"}, self.pid);
    visit({4, "process"}, self.process);
    visit({5, "inferred"}, self.inferred);
  }
};

// One problem, in words.
struct FindingView {
  Verdict verdict = Verdict::healthy;
  std::uint32_t pid = 0;
  std::string sentence{};
  std::optional<Frame> blame{};  // the line that the sentence names
  std::vector<Step> chain{};
  std::string advice{};
  std::vector<std::string> because{};  // the facts that it rests on

  static void fields(auto& self, auto visit) {
    visit({1, "verdict"}, self.verdict);
    visit({2, "pid"}, self.pid);
    visit({3, "diagnosis"}, self.sentence);
    visit({4, "blame"}, self.blame);
    visit({5, "chain"}, self.chain);
    visit({6, "advice", InJson::unless_empty}, self.advice);
    visit({7, "because"}, self.because);
  }
};

// An empty one if there is none.
inline const FindingView& worst_of(const std::vector<FindingView>& findings) {
  static const FindingView kNone;
  return findings.empty() ? kNone : findings.front();
}

// A listener, and the clients that are owed an answer.
struct PortView {
  std::string address;
  std::uint64_t waiting = 0;
  std::uint64_t unaccepted = 0;  // of those
  std::uint64_t gave_up = 0;     // of those too
  std::optional<std::chrono::nanoseconds> oldest{};
  std::uint64_t connections = 0;
  bool answers_others = false;

  static void fields(auto& self, auto visit) {
    visit({1, "address"}, self.address);
    visit({2, "waiting"}, self.waiting);
    visit({3, "unaccepted"}, self.unaccepted);
    visit({4, "gave_up"}, self.gave_up);
    visit({5, "oldest_ns"}, self.oldest);
    visit({6, "connections"}, self.connections);
    visit({7, "answers_others"}, self.answers_others);
  }
};

// One of the processes that were read.
struct ProcessVerdict {
  std::uint32_t pid = 0;
  std::string name;
  RuntimeKind runtime = RuntimeKind::green;
  Verdict verdict = Verdict::healthy;

  static void fields(auto& self, auto visit) {
    visit({1, "pid"}, self.pid);
    visit({2, "process"}, self.name);
    visit({3, "runtime"}, self.runtime);
    visit({4, "verdict"}, self.verdict);
  }
};

// How the carriers spent the time for which a dump watched them, summed over all of them.
struct CarrierTime {
  std::chrono::nanoseconds pinned{}, blocked{}, cpu{}, runqueue{}, paused{}, idle{};

  [[nodiscard]] std::chrono::nanoseconds total() const {
    return pinned + blocked + cpu + runqueue + paused + idle;
  }

  static void fields(auto& self, auto visit) {
    visit({1, "pinned_ns"}, self.pinned);
    visit({2, "blocked_ns"}, self.blocked);
    visit({3, "cpu_ns"}, self.cpu);
    visit({4, "runqueue_ns"}, self.runqueue);
    visit({5, "paused_ns"}, self.paused);
    visit({6, "idle_ns"}, self.idle);
  }
};

inline constexpr std::array<std::pair<std::string_view, std::chrono::nanoseconds CarrierTime::*>, 6>
    kCarrierStates{{{"pinned", &CarrierTime::pinned},
                    {"blocked", &CarrierTime::blocked},
                    {"cpu", &CarrierTime::cpu},
                    {"runqueue", &CarrierTime::runqueue},
                    {"paused", &CarrierTime::paused},
                    {"idle", &CarrierTime::idle}}};

// All but `findings` and `processes` is about the process that has the worst finding.
struct Dump {
  Diagnosis diagnosis;
  std::optional<std::uint32_t> namespace_pid;
  std::optional<RuntimeBuild> build;
  std::uint64_t threads = 0;
  std::optional<std::uint64_t> runnable;
  std::optional<std::uint64_t> switches_per_second;
  std::chrono::nanoseconds watched{};  // from the first snapshot to the last
  std::optional<CarrierTime> carrier_time;

  std::vector<FindingView> findings;  // each separate problem, the worst first
  std::vector<ProcessVerdict> processes;
  std::vector<PortView> ports;
  std::vector<Limit> limits;  // that it has reached
  std::vector<Group> groups;  // those that matter first, and the idle ones last
  std::vector<Event> pins;
  std::vector<RecentSite> recent;  // the worst first; their holds may be over, and too short to be events
  std::vector<FreeCarrier> free_carriers;
  std::vector<WaitGroup> waits;  // those nearest to the carriers first
  std::vector<ThreadView> holders;
  std::vector<std::string> not_checked;  // what could not be read

  std::shared_ptr<const Evidence> evidence;  // that all of this follows from; null if it was not kept

  [[nodiscard]] const FindingView& worst() const { return worst_of(findings); }

  static void fields(auto& self, auto visit) {
    visit({1, "namespace_pid"}, self.namespace_pid);
    visit({2, "jvm"}, self.build);
    visit({3, "threads", InJson::unless_empty}, self.threads);
    visit({4, "runnable"}, self.runnable);
    visit({5, "switches_per_second"}, self.switches_per_second);
    visit({6, "watched_ns", InJson::unless_empty}, self.watched);
    visit({7, "carrier_time"}, self.carrier_time);
    visit({8, "findings"}, self.findings);
    visit({9, "processes"}, self.processes);
    visit({17, "ports"}, self.ports);
    visit({18, "limits"}, self.limits);
    visit({10, "groups"}, self.groups);
    visit({11, "pins"}, self.pins);
    visit({12, "recent_sites"}, self.recent);
    visit({13, "free_carriers"}, self.free_carriers);
    visit({14, "waits"}, self.waits);
    visit({15, "holders"}, self.holders);
    visit({16, "not_checked"}, self.not_checked);
  }
};

}  // namespace pintrace
