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

enum class EventType : std::uint8_t { pinned, blocked, monitor_enter, monitor_wait };
inline constexpr std::array<std::string_view, 4> kEventTypeNames{"pinned", "blocked", "monitor_enter",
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
  page_fault
};
inline constexpr std::array<std::string_view, 9> kOperationNames{
    "park",       "sleep",    "io",      "monitor_enter", "monitor_wait",
    "class_init", "declared", "syscall", "page_fault"};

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

struct Event {
  EventType type = EventType::pinned;
  std::uint64_t id = 0;
  std::chrono::system_clock::time_point time;  // of the start
  std::chrono::nanoseconds start{};            // CLOCK_MONOTONIC
  std::chrono::nanoseconds duration{};
  std::optional<TimeSplit> split;
  bool duration_is_lower_bound = false;
  bool ongoing = false;
  // Another report with this id will follow. Whatever counts events skips these.
  bool provisional = false;

  std::uint32_t pid = 0;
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
  std::vector<HeldMonitor> held_monitors;
  bool held_monitors_truncated = false;
  // Events with equal stacks often share one, which writers use to render it once.
  std::shared_ptr<const Stack> stack;

  [[nodiscard]] std::chrono::nanoseconds end() const { return start + duration; }
};

struct Summary {
  std::uint64_t events = 0;
  std::uint64_t below_threshold = 0;
  std::uint64_t lost = 0;
  std::uint64_t processes = 0;
  std::uint64_t skipped = 0;  // programs and libraries with a runtime that could not be traced
  std::uint64_t classes_unloaded = 0;
  std::chrono::nanoseconds below_threshold_bound{};  // all of those were shorter than this
  std::chrono::nanoseconds threshold{};
  std::chrono::nanoseconds elapsed{};
  std::string target;  // as in "pid 4242 (app)"
  std::vector<EventType> watched;
};

// Takes events in the order of their end times, ongoing ones aside, and then the summary.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void write(const Event& event) = 0;
  // No more events are waiting just now.
  virtual void flush() = 0;
  virtual void finish(const Summary& summary) = 0;
};

}  // namespace pintrace
