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

namespace pintrace {

enum class EventType : std::uint8_t { pinned, blocked, busy, monitor_enter, monitor_wait };
inline constexpr std::array<std::string_view, 5> kEventTypeNames{"pinned", "blocked", "busy", "monitor_enter",
                                                                 "monitor_wait"};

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
  cpu
};
inline constexpr std::array<std::string_view, 10> kOperationNames{
    "park",       "sleep",    "io",      "monitor_enter", "monitor_wait",
    "class_init", "declared", "syscall", "page_fault",    "cpu"};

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

enum class RuntimeKind : std::uint8_t { green, hotspot };
inline constexpr std::array<std::string_view, 2> kRuntimeNames{"green", "hotspot"};

// What a system call or a page fault waits on.
enum class ObjectKind : std::uint8_t { file, pipe, socket, mapped_file, os_mutex, static_guard };
inline constexpr std::array<std::string_view, 6> kObjectKindNames{"file",        "pipe",     "socket",
                                                                  "mapped_file", "os_mutex", "static_guard"};

// Whether the thread keeps a carrier from other threads during such an event.
inline bool holds_carrier(EventType type) {
  return type == EventType::pinned || type == EventType::blocked || type == EventType::busy;
}

inline std::string_view name_of(ObjectKind value) {
  return kObjectKindNames.at(static_cast<std::size_t>(value));
}
inline std::string_view name_of(EventType value) {
  return kEventTypeNames.at(static_cast<std::size_t>(value));
}
inline std::string_view name_of(Operation value) {
  return kOperationNames.at(static_cast<std::size_t>(value));
}
inline std::string_view name_of(Cause value) { return kCauseNames.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(RuntimeKind value) {
  return kRuntimeNames.at(static_cast<std::size_t>(value));
}

// Stands in for a name that could not be read from the traced process.
inline constexpr std::string_view kUnreadable = "(unreadable)";

enum class FrameOrigin : std::uint8_t {
  application,
  library,  // the language's and the system's own libraries
  runtime,  // the green-thread runtime
};

struct Frame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  std::uint64_t address = 0;  // in the module's own address space
  FrameOrigin origin = FrameOrigin::application;

  bool operator==(const Frame&) const = default;
};

struct Stack {
  std::vector<Frame> frames;  // innermost first
  bool truncated = false;

  bool operator==(const Stack&) const = default;
};

struct ThreadName {
  std::uint64_t id = 0;
  std::string name;

  bool operator==(const ThreadName&) const = default;
};

struct OsThread {
  std::uint32_t tid = 0;
  std::string name;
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
  int depth = -1;  // index of the frame that took it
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
  bool duration_is_lower_bound = false;
  bool ongoing = false;
  // Another report with this id will follow. Whatever counts events skips these.
  bool provisional = false;

  std::uint32_t pid = 0;
  std::optional<std::uint32_t> namespace_pid;  // as the process knows itself, if that differs
  std::string process_name;
  RuntimeKind runtime = RuntimeKind::green;
  ThreadName thread;
  OsThread os_thread;
  bool on_carrier = true;  // otherwise `thread` is that OS thread itself

  Operation operation = Operation::park;
  std::vector<Cause> causes;
  std::string reason;
  std::string advice;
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
  // Events with equal stacks often share one, which writers use to render it once.
  std::shared_ptr<const Stack> stack;
  std::shared_ptr<const Stack> kernel_stack;  // may be null

  [[nodiscard]] std::chrono::nanoseconds end() const { return start + duration; }
};

}  // namespace pintrace
