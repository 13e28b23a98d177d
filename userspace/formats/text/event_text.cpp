#include "formats/text/event_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/events/sites.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/time_of_day.hpp"
#include "formats/text/text_stack.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr int kLabelWidth = 8;

std::string describe_cause(Cause cause, const Event& event) {
  switch (cause) {
    case Cause::native_frame:
      return "it is inside a native frame";
    case Cause::class_initializer:
      return event.initializing.empty() ? "it is running a class initializer"
                                        : "it is running the initializer of " + printable(event.initializing);
    case Cause::critical_section:
      return "it is in a critical section";
    case Cause::monitor_held:
      return "it holds a monitor";
    case Cause::monitor_operation:
      return "monitors never unmount here";
    case Cause::class_init_wait:
      return "a wait for a class never unmounts";
    case Cause::declared:
      return "the application declared this call a pin";
    case Cause::suspended:
      return "it was suspended while mounted";
  }
  return {};
}

std::string describe_lock(std::string_view kind, const LockName& lock, const Event& event) {
  std::string text = event.operation == Operation::gil
                         ? "the GIL"
                         : fmt::format("{} {} ({:#x})", kind, printable(lock.class_name), lock.address);
  if (lock.owner) text += ", held by " + describe_thread(*lock.owner);
  if (event.previous_owner && event.previous_owner != lock.owner) {
    text += ", released by " + describe_thread(*event.previous_owner);
  }
  if (event.notifier) text += ", notified by " + describe_thread(*event.notifier);
  if (event.timeout)
    text += fmt::format(", {} {}", event.timed_out.value_or(false) ? "timed out after" : "timeout",
                        format_duration(*event.timeout));
  return text;
}

std::string describe_place(const Event& event) {
  const OsThread& os = event.os_thread;
  std::string text = describe_thread(event.thread);
  if (!event.on_carrier) {
    text += fmt::format(" (OS thread {})", os.tid);
  } else if (descriptor_of(event.scheduler).is_loop && event.thread.name == os.name) {
    text = describe_os_thread(os);
  } else if (!os.name.empty()) {
    text += " on " + describe_os_thread(os);
  }
  return fmt::format("{}, {}, at {}", text, describe_process(event.pid, event.namespace_pid, ""),
                     local_clock_time(event.time));
}

std::string describe_object(const AwaitedObject& object) {
  if (object.kind == ObjectKind::os_mutex) return "an OS mutex, whose holder is unknown";
  if (object.kind == ObjectKind::static_guard)
    return "the guard of a function-local static that another thread is initializing";
  const std::string name = printable(object.name);
  if (object.kind == ObjectKind::mapped_file) return "a page of " + name;
  return object.fd ? fmt::format("{} (fd {})", name, *object.fd) : name;
}

std::string describe_waker(const Waker& waker) {
  const std::string os_thread = describe_os_thread(waker.os_thread);
  return waker.thread ? describe_thread(*waker.thread) + " on " + os_thread : os_thread;
}

std::string describe_time(const TimeSplit& split, const std::optional<KernelTime>& kernel) {
  if (!kernel) {
    return fmt::format("{} asleep, {} on CPU, {} in the run queue", format_duration(split.sleep),
                       format_duration(split.on_cpu), format_duration(split.runqueue));
  }
  const Nanos asleep = split.sleep - kernel->fault_wait;
  return fmt::format("{} user CPU, {} kernel CPU, {} in page faults, {}{} in the run queue",
                     format_duration(split.on_cpu - kernel->on_cpu), format_duration(kernel->on_cpu),
                     format_duration(kernel->fault_wait),
                     asleep > 0ns ? format_duration(asleep) + " asleep, " : "",
                     format_duration(split.runqueue));
}

std::string describe_harm(const Event& event, const Pressure& pressure) {
  if (descriptor_of(event.scheduler).is_loop) return "its event loop served nothing else for that long";
  std::string text = fmt::format("{} of {} held", pressure.held, counted(pressure.carriers, "carrier"));
  if (pressure.all_held > 0ns) text += " for " + format_duration(pressure.all_held);
  if (pressure.runnable) text += fmt::format(", {} waiting for one", counted(*pressure.runnable, "thread"));
  if (event.spare_carrier) {
    text += fmt::format("; the {} added {} spare carrier", descriptor_of(event.runtime).short_name,
                        *event.spare_carrier ? "a" : "no");
  }
  return text;
}

// Picks the few kernel functions that tell what the thread waits in. Those of the scheduler and of the
// system-call entry are left out, as they are always the same.
std::string describe_kernel_stack(const Stack& stack) {
  constexpr std::size_t kMostShown = 4;
  std::vector<std::string> names;
  for (const Frame& frame : stack.frames) {
    const std::string& name = frame.function;
    if (name.starts_with("do_syscall") || name.starts_with("x64_sys_call") ||
        name.starts_with("invoke_syscall") || names.size() == kMostShown)
      break;
    if (!name.starts_with("schedule") && !name.starts_with("__schedule")) names.push_back(printable(name));
  }
  return fmt::format("{}", fmt::join(names, " < "));
}

// Labels, and what follows them, without the stack.
std::vector<std::pair<std::string_view, std::string>> details_of(const Event& event) {
  std::vector<std::pair<std::string_view, std::string>> details{{"thread", describe_place(event)}};
  std::vector<std::string> causes;
  std::ranges::transform(event.causes, std::back_inserter(causes),
                         [&](Cause cause) { return describe_cause(cause, event); });
  if (!causes.empty()) details.emplace_back("pinned", fmt::format("{}", fmt::join(causes, ", and ")));
  if (event.monitor) details.emplace_back("waits", describe_lock("monitor", *event.monitor, event));
  if (event.lock) details.emplace_back("waits", describe_lock("lock", *event.lock, event));
  if (event.initializer) {
    details.emplace_back("waits",
                         fmt::format("class {}, being initialized by {}", printable(event.awaited_class),
                                     describe_thread(*event.initializer)));
  }
  if (event.waits_on) details.emplace_back("waits", describe_object(*event.waits_on));
  if (event.culprit) {
    details.emplace_back("behind", fmt::format("{}, at {}", describe_thread(event.culprit->thread),
                                               describe_frame(blamed_frame(*event.culprit))));
  }
  if (event.sleeps)
    details.emplace_back("sleeps", fmt::format("{}, each under the threshold", *event.sleeps));
  if (event.waker) details.emplace_back("woken", "by " + describe_waker(*event.waker));
  if (event.split) details.emplace_back("time", describe_time(*event.split, event.kernel_time));
  if (event.pressure) details.emplace_back("harm", describe_harm(event, *event.pressure));
  // Where a runtime has told the wait, the kernel adds nothing.
  const bool is_told = descriptor_of(event.scheduler).is_loop &&
                       (event.operation < Operation::syscall || event.operation == Operation::gil);
  if (event.kernel_stack && !is_told)
    details.emplace_back("kernel", describe_kernel_stack(*event.kernel_stack));
  return details;
}

}  // namespace

std::string describe_thread(const ThreadName& thread) { return printable(phrase_for(thread)); }

std::string describe_os_thread(const OsThread& thread) {
  return fmt::format("{} (tid {})", printable(thread.name), thread.tid);
}

std::string describe_process(std::uint32_t pid, std::optional<std::uint32_t> namespace_pid,
                             std::string_view name) {
  std::vector<std::string> remarks;
  if (!name.empty()) remarks.push_back(printable(name));
  if (namespace_pid) remarks.push_back(fmt::format("{} in its namespace", *namespace_pid));
  return remarks.empty() ? fmt::format("pid {}", pid)
                         : fmt::format("pid {} ({})", pid, fmt::join(remarks, ", "));
}

std::string labelled_line(std::string_view label, std::string_view line, const Style& style) {
  return fmt::format("{}  {}\n", style.faint(fmt::format("{:>{}}", label, kLabelWidth)), line);
}

std::string labelled_lines(std::string_view label, const std::vector<std::string>& lines,
                           const Style& style) {
  std::string text;
  for (const std::string& line : lines) text += labelled_line(std::exchange(label, ""), line, style);
  return text;
}

std::string describe_event(const Event& event, const Style& style, std::string_view remark) {
  const std::string duration = fmt::format(
      "{:>{}}", (event.duration_is_lower_bound ? ">" : "") + format_duration(event.duration), kLabelWidth);
  std::string text = event.duration >= 1s ? style.alarm(duration) : style.warning(duration);
  text.append("  ").append(style.strong(printable(event.reason))).append(remark).push_back('\n');
  for (const auto& [label, line] : details_of(event)) text += labelled_line(label, line, style);
  return text + labelled_lines(event.operation == Operation::gil ? "holder" : "stack",
                               describe_stack(*event.stack, event.held_monitors, blame_of(event), style),
                               style);
}

std::string describe_example(const Event& example, std::string_view run, const Style& style) {
  if (example.sample) return describe_event(example, style, "  [a sample of its short waits]");
  if (has_hung(example)) return describe_event(example, style, style.alarm("  [never ended]"));
  return describe_event(example, style,
                        example.ongoing ? fmt::format("  [still open when the {} ended]", run) : "");
}

}  // namespace pintrace
