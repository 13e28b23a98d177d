// What shared code may know of a runtime: its nouns, its advice, and a few facts. Each runtime fills these in
// its own `descriptor/` folder. Nothing here reads a process, so recordings are worded by the same code.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace {

// The words for the OS threads of a scheduler, and for what they run.
struct CarrierNouns {
  std::string_view carrier;  // "carrier"
  std::string_view brief;    // where the full noun has just been used
  std::string_view work;     // "threads"
};
inline constexpr CarrierNouns kNounsOfPool{"carrier", "carrier", "threads"};
inline constexpr CarrierNouns kNounsOfLoop{"event loop", "loop", "callbacks"};

struct SchedulerDescriptor {
  // Each instance has one carrier, and its work cannot move to another instance. So one hold stops all of it.
  bool is_loop;
  // What to do about an event that holds one of its carriers. Empty where that is unknown.
  std::string (*advise)(const Event& hold);
  // What to do about overload while a CPU is free, as in "add carriers".
  std::string_view way_to_scale;
  // For a thread that is suspended with a lock for which its own carriers wait. It may be empty.
  std::string_view advice_on_suspended_holder;

  [[nodiscard]] const CarrierNouns& nouns() const { return is_loop ? kNounsOfLoop : kNounsOfPool; }
};

struct RuntimeDescriptor {
  std::string_view noun;        // "the JVM"
  std::string_view short_name;  // "JDK", as before a version
  // That of its green threads, and that of its event loops. It has at least one.
  std::optional<SchedulerKind> pool;
  std::optional<SchedulerKind> loop;
  bool has_tasks;                   // its snapshots list suspended tasks beside threads
  std::string_view park_reason;     // of an event in which one thread waits for another
  std::string_view yield_function;  // gives up the carrier and is runnable at once; it may be empty
  std::string_view advice_on_full_heap;
  // A thread that waits to enter a monitor may wake this often, which restarts the age of its sleep.
  std::chrono::nanoseconds monitor_recheck;

  [[nodiscard]] SchedulerKind usual_scheduler() const { return pool ? *pool : *loop; }
};

}  // namespace pintrace
