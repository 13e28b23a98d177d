// Who holds the carriers of one process at one moment, and why.
#pragma once

#include "model/event.hpp"
#include "model/runtime_build.hpp"

namespace pintrace {

// From best to worst. Those before `unknown` mean that everything was checked.
enum class Verdict : std::uint8_t { healthy, saturated, unknown, starved, deadlocked };
inline constexpr std::array<std::string_view, 5> kVerdictNames{"healthy", "saturated", "unknown", "starved",
                                                               "deadlocked"};

enum class ResourceKind : std::uint8_t { monitor, lock, class_init, carrier };
inline constexpr std::array<std::string_view, 4> kResourceKindNames{"monitor", "lock", "class", "carrier"};

enum class Activity : std::uint8_t { mounted, runnable, unmounted, os_thread };
inline constexpr std::array<std::string_view, 4> kActivityNames{"mounted", "runnable", "unmounted",
                                                                "os_thread"};

inline std::string_view name_of(Verdict value) { return kVerdictNames.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(ResourceKind value) {
  return kResourceKindNames.at(static_cast<std::size_t>(value));
}
inline std::string_view name_of(Activity value) { return kActivityNames.at(static_cast<std::size_t>(value)); }

// The conclusion of a dump, which is the part that a recording keeps.
struct Diagnosis {
  std::chrono::system_clock::time_point time;
  std::uint32_t pid = 0;
  std::string process_name;
  RuntimeKind runtime = RuntimeKind::green;
  Verdict verdict = Verdict::healthy;
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;
  std::string sentence;  // names the culprit and the line to change
};

struct Resource {
  ResourceKind kind = ResourceKind::carrier;
  std::string name;
  std::uint64_t address = 0;
  std::optional<ThreadName> holder;
  std::optional<ThreadName> next_in_line;  // of a lock that is free: it was woken, and has no carrier
};

struct Waiter {
  ThreadName thread;
  bool timed = false;
  bool in_deadlock = false;  // it can never go on
};

// All the victims of one resource.
struct WaitGroup {
  Resource resource;
  std::vector<Waiter> waiters;
};

// A thread that matters to the verdict, and has no event among the pins.
struct ThreadView {
  ThreadName thread;
  Activity activity = Activity::unmounted;
  std::shared_ptr<const Stack> stack;
  std::vector<HeldMonitor> held_monitors;
};

// One that is not held.
struct FreeCarrier {
  OsThread os_thread;
  std::optional<ThreadName> thread;
};

// One site's part in the holds of the last moments.
struct RecentSite {
  Event example;
  double share = 0;  // of the carriers' time, with that of its victims
};

struct Dump {
  Diagnosis diagnosis;
  std::optional<std::uint32_t> namespace_pid;
  std::optional<RuntimeBuild> build;  // of a JVM
  std::uint64_t threads = 0;
  std::uint64_t runnable = 0;
  std::optional<std::uint64_t> switches_per_second;
  std::optional<Frame> blame;  // the line that the sentence names
  std::string advice;
  std::vector<Event> pins;
  std::vector<RecentSite> recent;  // the worst first; their holds may be over, and too short to be events
  std::vector<FreeCarrier> free_carriers;
  std::vector<WaitGroup> waits;  // those nearest to the carriers first
  std::vector<ThreadView> holders;
  std::vector<std::string> not_checked;  // what could not be read
};

}  // namespace pintrace
