// Where the threads of one process stand at one moment, who holds its carriers, and why.
#pragma once

#include <algorithm>

#include "model/event.hpp"
#include "model/runtime_build.hpp"

namespace pintrace {

// From best to worst. Those before `unknown` mean that everything was checked.
enum class Verdict : std::uint8_t {
  healthy,
  contended,
  saturated,
  throttled,
  unknown,
  stuck,
  starved,
  paused,
  deadlocked
};
inline constexpr std::array<std::string_view, 9> kVerdictNames{
    "healthy", "contended", "saturated", "throttled", "unknown", "stuck", "starved", "paused", "deadlocked"};

inline bool is_problem(Verdict verdict) { return verdict > Verdict::unknown; }

// What a thread waits for. Recordings store these as numbers, so a new one goes at the end.
enum class WaitKind : std::uint8_t {
  monitor,
  lock,
  class_init,
  carrier,
  semaphore,
  latch,  // or a barrier
  future,
  thread,      // its end
  queue,       // something to take
  queue_room,  // to put something
  condition,
  pool,
  socket,
  file,        // or a pipe
  connection,  // to accept
  selector,
  timer,
  sleep,
  park,
  native,
  runtime,  // the runtime itself has stopped it
  running,  // it does not wait
  unknown
};
inline constexpr std::array<std::string_view, 23> kWaitKindNames{
    "monitor", "lock",       "class",     "carrier", "semaphore", "latch",   "future",     "thread",
    "queue",   "queue_room", "condition", "pool",    "socket",    "file",    "connection", "selector",
    "timer",   "sleep",      "park",      "native",  "runtime",   "running", "unknown"};

// Whether one thread owns it while the others wait.
inline bool is_owned(WaitKind kind) { return kind <= WaitKind::class_init; }

enum class Activity : std::uint8_t { mounted, runnable, unmounted, os_thread };
inline constexpr std::array<std::string_view, 4> kActivityNames{"mounted", "runnable", "unmounted",
                                                                "os_thread"};

inline std::string_view name_of(Verdict value) { return kVerdictNames.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(WaitKind value) { return kWaitKindNames.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(Activity value) { return kActivityNames.at(static_cast<std::size_t>(value)); }

// The conclusion of a dump.
struct Diagnosis {
  std::chrono::system_clock::time_point time;
  std::uint32_t pid = 0;
  std::string process_name;
  RuntimeKind runtime = RuntimeKind::green;
  Verdict verdict = Verdict::healthy;
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;
  std::string sentence;       // names the culprit and the line to change
  bool follows_stall = true;  // in a trace: holds had taken the carriers, whatever the dump then found
  bool on_loop = false;       // it is about event loops, which are its carriers
  bool is_repeat = false;     // of a state that an earlier dump has told of; only a host's patrol takes such

  // A process was starved before the dump of its stall, even if that came too late or could not read it.
  [[nodiscard]] Verdict state() const {
    return follows_stall ? std::max(verdict, Verdict::starved) : verdict;
  }
};

// The state that a process's last dump told of is over, or the process is.
struct Recovery {
  std::chrono::system_clock::time_point time;
  std::uint32_t pid = 0;
};

struct Resource {
  WaitKind kind = WaitKind::carrier;
  std::string name;
  std::uint64_t address = 0;
  std::optional<ThreadName> holder;
  std::optional<ThreadName> next_in_line;  // of a lock that is free: it was woken, and has no carrier
  bool holder_has_ended = false;
  bool is_queued = false;  // the task that is to complete it is in the queue of its holder's loop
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

// Threads that wait for the same thing at the same place.
struct Group {
  static constexpr std::size_t kMostNamed = 5;

  std::uint64_t count = 0;
  std::vector<ThreadName> threads;  // the first few
  Resource waits_for;
  bool idle = false;  // it waits for work
  bool moving = false;
  bool is_cause = false;                            // the verdict leads to it
  std::optional<std::chrono::nanoseconds> silence;  // of a socket: since its last byte either way
  std::shared_ptr<const Stack> stack;
  std::vector<HeldMonitor> held_monitors;  // by its first thread
};

// One link in the chain from those who wait to the cause.
struct Step {
  std::string text;  // as in "debit #21 waits for monitor Ledger, held by credit #22"
  std::optional<Frame> frame;
};

// How the carriers spent the time for which a dump watched them, summed over all of them.
struct CarrierTime {
  std::chrono::nanoseconds pinned{}, blocked{}, cpu{}, runqueue{}, paused{}, idle{};

  [[nodiscard]] std::chrono::nanoseconds total() const {
    return pinned + blocked + cpu + runqueue + paused + idle;
  }
};
inline constexpr std::array<std::pair<std::string_view, std::chrono::nanoseconds CarrierTime::*>, 6>
    kCarrierStates{{{"pinned", &CarrierTime::pinned},
                    {"blocked", &CarrierTime::blocked},
                    {"cpu", &CarrierTime::cpu},
                    {"runqueue", &CarrierTime::runqueue},
                    {"paused", &CarrierTime::paused},
                    {"idle", &CarrierTime::idle}}};

struct Dump {
  Diagnosis diagnosis;
  std::optional<std::uint32_t> namespace_pid;
  std::optional<RuntimeBuild> build;  // of a JVM
  std::uint64_t threads = 0;
  std::optional<std::uint64_t> runnable;
  std::optional<std::uint64_t> switches_per_second;
  std::optional<Frame> blame;  // the line that the sentence names
  std::string advice;
  std::chrono::nanoseconds watched{};  // from the first look at the threads to the last
  std::optional<CarrierTime> carrier_time;
  std::vector<Group> groups;  // those that matter first, and the idle ones last
  std::vector<Step> chain;
  std::vector<Event> pins;
  std::vector<RecentSite> recent;  // the worst first; their holds may be over, and too short to be events
  std::vector<FreeCarrier> free_carriers;
  std::vector<WaitGroup> waits;  // those nearest to the carriers first
  std::vector<ThreadView> holders;
  std::vector<std::string> not_checked;  // what could not be read
};

}  // namespace pintrace
