#pragma once

#include "model/dump.hpp"
#include "model/runtime_build.hpp"

namespace pintrace {

struct Summary {
  static constexpr std::size_t kMostBuilds = 64;

  std::uint64_t events = 0;
  std::uint64_t below_threshold = 0;
  std::uint64_t lost = 0;
  std::uint64_t processes = 0;
  std::uint64_t skipped = 0;  // processes with a runtime that could not be attached, at first or at all
  std::uint64_t missed = 0;   // new processes that ran green threads, or exited, before we attached
  // The most that the traced schedulers were seen to have at once. Older recordings do not say.
  std::optional<std::uint64_t> carriers;
  std::uint64_t classes_unloaded = 0;
  std::chrono::nanoseconds below_threshold_bound{};  // all of those were shorter than this
  // Their sum. Older recordings do not say.
  std::optional<std::chrono::nanoseconds> below_threshold_time;
  std::chrono::nanoseconds threshold{};
  std::chrono::nanoseconds busy_threshold{};
  std::chrono::nanoseconds elapsed{};
  // For this long, threads queued for carriers of which none was idle and none was held. Sampled.
  std::chrono::nanoseconds saturated{};
  std::string target;  // as in "pid 4242 (app)"
  std::vector<EventType> watched;
  std::vector<RuntimeBuild> builds;  // of the traced JVMs, each once, in the order of their first attach
};

// What a process is to those who run it. A part that it does not have is empty.
struct Identity {
  std::string program;    // its main class, jar, script or module, or else its file
  std::string unit;       // of systemd
  std::string container;  // the start of its id
  std::string pod;
};

struct ProcessStatus {
  std::uint32_t pid = 0;
  std::string name;
  RuntimeKind runtime = RuntimeKind::green;
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;
  std::optional<std::uint64_t> runnable{};
  std::chrono::nanoseconds oldest_hold{};  // the age of the oldest event that holds a carrier now
  std::shared_ptr<const Identity> identity = nullptr;
  std::string why_untraceable{};  // if it is not empty, the verdict is `unknown` and nothing is measured

  // The rest needs periodic checks.
  std::optional<Verdict> verdict{};              // nothing until it has been looked at for long enough
  std::optional<CarrierTime> carrier_time{};     // a running total
  std::optional<CarrierTime> carriers_lately{};  // between the last two looks
};

// A trace that is under way.
struct Status {
  Summary so_far;
  std::vector<ProcessStatus> processes;  // those that are alive; the untraceable ones only with patrols
};

}  // namespace pintrace
