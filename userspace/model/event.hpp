// What pintrace reports. Everything after decoding sees only these types. All text in them comes from the
// traced process, so each writer must escape it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "model/runtime_kinds.hpp"

namespace pintrace {

enum class EventType : std::uint8_t { pinned, blocked, busy, monitor_enter, monitor_wait, long_turn };
inline constexpr std::array<std::string_view, 6> kEventTypeNames{
    "pinned", "blocked", "busy", "monitor_enter", "monitor_wait", "long_turn"};

enum class Operation : std::uint8_t {
  park,
  sleep,
  io,
  monitor_enter,
  monitor_wait,
  class_init,
  declared,
  syscall,
  page_fault,
  cpu,
  gil
};
inline constexpr std::array<std::string_view, 11> kOperationNames{
    "park",     "sleep",   "io",         "monitor_enter", "monitor_wait", "class_init",
    "declared", "syscall", "page_fault", "cpu",           "gil"};

enum class Cause : std::uint8_t {
  native_frame,
  class_initializer,
  critical_section,
  monitor_held,
  monitor_operation,
  class_init_wait,
  declared,
  suspended
};
inline constexpr std::array<std::string_view, 8> kCauseNames{
    "native_frame",      "class_initializer", "critical_section", "monitor_held",
    "monitor_operation", "class_init_wait",   "declared",         "suspended"};

// What a system call or a page fault waits on.
enum class ObjectKind : std::uint8_t { file, pipe, socket, mapped_file, os_mutex, static_guard };
inline constexpr std::array<std::string_view, 6> kObjectKindNames{"file",        "pipe",     "socket",
                                                                  "mapped_file", "os_mutex", "static_guard"};

// Whether the thread keeps a carrier from other threads during such an event.
inline bool holds_carrier(EventType type) {
  return type != EventType::monitor_enter && type != EventType::monitor_wait;
}

// Whether it spans a whole run, and is measured against the busy threshold.
inline bool is_run(EventType type) { return type == EventType::busy || type == EventType::long_turn; }

inline const auto& names_of(ObjectKind /*any*/) { return kObjectKindNames; }
inline const auto& names_of(EventType /*any*/) { return kEventTypeNames; }
inline const auto& names_of(Operation /*any*/) { return kOperationNames; }
inline const auto& names_of(Cause /*any*/) { return kCauseNames; }

// Stands in for a name that could not be read from the traced process.
inline constexpr std::string_view kUnreadable = "(unreadable)";
enum class FrameOrigin : std::uint8_t {
  own,      // the user's
  library,  // what the program depends on
  runtime,  // the green-thread runtime, and the language's and the system's own libraries
};
inline constexpr std::array<std::string_view, 3> kFrameOriginNames{"own", "library", "runtime"};
inline const auto& names_of(FrameOrigin /*any*/) { return kFrameOriginNames; }

enum class Language : std::uint8_t { native, java, python };

struct Frame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;  // a program, a shared library, a jar, a folder of classes or a module of the JDK
  std::uint64_t address = 0;  // in the module's own address space
  FrameOrigin origin = FrameOrigin::own;
  Language language = Language::native;

  bool operator==(const Frame&) const = default;
};

// Tells whether a debug file belongs to a module.
struct BuildId {
  std::string module;
  std::string bytes;

  bool operator==(const BuildId&) const = default;
};

struct Stack {
  std::vector<Frame> frames;  // innermost first
  bool truncated = false;
  std::vector<BuildId> build_ids{};  // of the modules that had no debug information

  bool operator==(const Stack&) const = default;
};

struct ThreadName {
  std::uint64_t id = 0;
  std::string name;

  bool operator==(const ThreadName&) const = default;

  static void fields(auto& self, auto visit) {
    visit({1, "id"}, self.id);
    visit({2, "name"}, self.name);
  }
};

struct OsThread {
  std::uint32_t tid = 0;
  std::string name;

  static void fields(auto& self, auto visit) {
    visit({1, "tid"}, self.tid);
    visit({2, "name"}, self.name);
  }
};

// A monitor, or a lock of the runtime's.
struct LockName {
  std::string class_name;
  std::uint64_t address = 0;
  std::optional<ThreadName> owner;
};

struct HeldMonitor {
  std::string class_name;
  std::uint64_t address = 0;
  int depth = -1;              // index of the frame that took it
  bool awaited = false;        // by other threads
  std::uint64_t taken_at = 0;  // the address, like a frame's, of native code that took it

  static void fields(auto& self, auto visit) {
    visit({1, "class"}, self.class_name);
    visit({2, "address"}, self.address);
    visit({3, "depth"}, self.depth);
    visit({4, "awaited"}, self.awaited);
    visit({5, "taken_at"}, self.taken_at);
  }
};

// How a frame keeps its thread from unmounting.
enum class PinKind : std::uint8_t {
  monitor,  // it owns one
  monitor_enter,
  monitor_wait,
  initializer,
  class_wait,
  class_loading,  // the JVM loads or links a class for it
  native_frame,
  critical_section,
  declared,
  suspended
};

struct PinningFrame {
  PinKind kind = PinKind::monitor;
  int depth = 0;
  std::uint64_t taken_at = 0;  // as for a monitor
};

// Stands for the waits of one site that were under the threshold.
struct Sample {
  // Those of samples start here, so that events have theirs without gaps.
  static constexpr std::uint64_t kFirstId = std::uint64_t{1} << 48U;

  std::chrono::nanoseconds weight{};
  std::chrono::nanoseconds harm{};  // its scheduler's share of the weight, if no carrier was idle
  bool starving = false;            // holds were taking the carriers while threads queued
};

// The three add up to the event's duration.
struct TimeSplit {
  std::chrono::nanoseconds on_cpu{}, sleep{}, runqueue{};
};

// Of a busy event: the part of `on_cpu` that was in the kernel, and the part of `sleep` that was page faults.
struct KernelTime {
  std::chrono::nanoseconds on_cpu{}, fault_wait{};
};

struct AwaitedObject {
  ObjectKind kind = ObjectKind::file;
  std::string name;  // a path, a peer such as "tcp 10.0.0.7:5432", or "pipe:[4711]"; empty for a lock
  std::optional<int> fd;
};

// The thread that ended a sleep.
struct Waker {
  OsThread os_thread;
  std::optional<ThreadName> thread;  // the green thread that it was running
};

// How the event's scheduler fared while the event lasted.
struct Pressure {
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;                 // the most at once, this event's included
  std::optional<std::uint64_t> runnable;  // the most that a sample found without a carrier
  std::chrono::nanoseconds all_held{};    // for this long, no carrier was left
  // The part of `all_held` that an earlier event of the same site has too. A site's sum leaves it out.
  std::chrono::nanoseconds all_held_before{};
};

struct Event {
  EventType type = EventType::pinned;
  std::uint64_t id = 0;
  std::chrono::system_clock::time_point time;  // of the start
  std::chrono::nanoseconds start{};            // CLOCK_MONOTONIC
  std::chrono::nanoseconds duration{};
  std::optional<TimeSplit> split;
  std::optional<KernelTime> kernel_time;
  std::optional<Pressure> pressure;
  std::optional<Sample> sample;         // if so, it is no event, and `type` is that of its wait
  std::optional<std::uint64_t> sleeps;  // of a long turn
  bool duration_is_lower_bound = false;
  bool ongoing = false;
  // Another report with this id will follow. Whatever counts events skips these.
  bool provisional = false;

  std::uint32_t pid = 0;
  std::optional<std::uint32_t> namespace_pid;  // as the process knows itself, if that differs
  std::string process_name;
  RuntimeKind runtime = RuntimeKind::green;
  std::uint32_t release = 0;  // of the runtime, such as 21 for a JDK, if that is known
  ThreadName thread;
  OsThread os_thread;
  bool on_carrier = true;  // otherwise `thread` is that OS thread itself
  // Of its carrier. On an event loop, `thread` is a task or the loop's OS thread.
  SchedulerKind scheduler = SchedulerKind::green;

  Operation operation = Operation::park;
  std::vector<Cause> causes;
  std::string reason;

  std::string system_call;
  std::string initializing;
  std::string awaited_class;
  std::optional<ThreadName> initializer;  // of the awaited class
  std::optional<LockName> monitor;
  std::optional<LockName> lock;
  std::optional<ThreadName> previous_owner;
  std::optional<ThreadName> notifier;
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<bool> timed_out;
  std::optional<AwaitedObject> waits_on;
  std::optional<Waker> waker;
  std::optional<bool> spare_carrier;  // of a blocked JVM carrier: whether the JDK added one in its place
  std::vector<HeldMonitor> held_monitors;
  bool held_monitors_truncated = false;
  std::vector<PinningFrame> pinning_frames;  // those that the held monitors do not tell
  // In a wait for the GIL, this is the stack of its owner. Events with equal stacks often share one, which
  // writers use to render it once.
  std::shared_ptr<const Stack> stack;
  std::shared_ptr<const Stack> kernel_stack;  // may be null

  // A CulpritFinder works these out from the events around it.
  std::shared_ptr<const Event> culprit;  // it only waits behind that one
  bool repeats_pin = false;              // a monitor event whose wait has been reported as a pin too
  bool in_lock_cycle = false;

  [[nodiscard]] std::chrono::nanoseconds end() const { return start + duration; }
  // The time that it stands for.
  [[nodiscard]] std::chrono::nanoseconds weight() const { return sample ? sample->weight : duration; }
};

inline std::string_view type_name_of(const Event& event) {
  return event.sample ? "sample" : name_of(event.type);
}

}  // namespace pintrace
