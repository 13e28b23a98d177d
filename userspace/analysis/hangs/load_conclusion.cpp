// The sentences for a process that lacks CPU time.
#include <fmt/core.h>

#include "analysis/blame.hpp"
#include "analysis/hangs/conclusion.hpp"
#include "analysis/hangs/wording.hpp"
#include "analysis/short_name.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

double in_cpus(Nanos time, const Usage& usage) {
  return std::chrono::duration<double>(time) / std::max(usage.span, Nanos(1));
}

// The largest group of queued threads that have yielded.
Group* find_yielders(Dump& dump) {
  Group* largest = nullptr;
  for (Group& group : dump.groups) {
    if (group.waits_for.kind != WaitKind::carrier || !is_yielding(*group.stack)) continue;
    if (largest == nullptr || group.count > largest->count) largest = &group;
  }
  return largest;
}

std::string mention_largest_group(const Dump& dump) {
  const auto largest = std::ranges::max_element(dump.groups, {}, [](const Group& group) {
    const auto blame = blame_of(group);
    return std::pair(!group.idle || (blame && blame->origin != FrameOrigin::runtime), group.count);
  });
  if (largest == dump.groups.end()) return {};
  const auto blame = blame_of(*largest);
  return fmt::format("; the largest group is {} that {}{}", counted(largest->count, "thread"),
                     phrase_for_doing(*largest, largest->count), blame ? " in " + phrase_for(*blame) : "");
}

}  // namespace

bool is_yielding(const Stack& stack) {
  const auto yields = [](const Frame& frame) {
    return frame.function == "green::yield" || frame.function == "java.lang.Thread.yield";
  };
  // The JDK's own pollers yield too.
  return std::ranges::any_of(stack.frames, yields) &&
         std::ranges::any_of(stack.frames,
                             [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
}

std::string phrase_for_all_carriers(const Dump& dump) {
  const std::uint32_t count = dump.diagnosis.carriers;
  return count == 1   ? "The only carrier is"
         : count == 2 ? "Both carriers are"
                      : fmt::format("All {} carriers are", count);
}

std::string conclude_paused(Dump& dump, const Evidence& evidence) {
  const Usage& usage = evidence.usage;
  if (usage.stop == Usage::Stop::signal) {
    return fmt::format(
        "The process is stopped, so none of its threads runs; end its debugger, or go on with: kill -CONT {}",
        dump.diagnosis.pid);
  }
  if (usage.stop == Usage::Stop::freezer)
    return "The process is frozen with its control group, as in a paused container, so none of its threads "
           "runs; thaw or unpause it.";
  if (!usage.is_paused()) {
    return fmt::format(
        "The JVM itself has held back {} for {}, as at a safepoint, for a debugger or until there is "
        "memory{}.",
        counted(evidence.held_by_runtime, "thread"), format_duration(dump.watched),
        mention_largest_group(dump));
  }
  const bool collects = 2 * usage.collecting > usage.paused;
  if (collects)
    dump.advice = "The heap is too full for the work: see what fills it, or give it more with -Xmx.";
  return fmt::format("{} had every thread stopped for {:.0f}% of the last {}{}.",
                     collects ? "The garbage collector" : "The JVM's safepoints",
                     100 * in_cpus(usage.paused, usage), format_duration(usage.span),
                     mention_largest_group(dump));
}

std::string conclude_throttled(const Dump& dump, const Usage& usage) {
  if (!usage.is_throttled() && !usage.quota && usage.has_busy_runtime() && usage.is_mostly_runtime()) {
    return fmt::format(
        "Its {}s get {:.1f} CPUs, since its other threads, such as a collector's or a compiler's, take "
        "{:.1f}; see which with: top -H -p {}",
        carrier_noun(dump.diagnosis), in_cpus(usage.carriers.cpu, usage),
        in_cpus(usage.process_cpu - usage.threads.cpu, usage), dump.diagnosis.pid);
  }
  const double wanted =
      std::min<double>(in_cpus(usage.threads.cpu + usage.threads.runqueue, usage), usage.cpus);
  return fmt::format(
      "Its {} want {:.1f} CPUs and the process gets {:.1f}, {}.",
      2 * usage.carriers.runqueue > usage.threads.runqueue && dump.diagnosis.carriers > 0 &&
              !dump.diagnosis.on_loop
          ? "carriers"
          : "threads",
      wanted, in_cpus(usage.process_cpu, usage),
      usage.quota
          ? fmt::format("since it runs into a quota of {:.2g} CPUs; raise that or shed work", *usage.quota)
          : "since others on the machine take the rest; move them, or give it a higher priority");
}

std::string conclude_saturated(Dump& dump, const Evidence& evidence) {
  std::string text = fmt::format(
      "{} saturated, {}: {} waiting for one", phrase_for_all_carriers(dump),
      dump.pins.empty() ? "and nothing pins" : fmt::format("{} of them held", dump.diagnosis.held),
      counted(dump.runnable.value_or(0), "thread"));
  if (const std::uint64_t rate = dump.switches_per_second.value_or(0); rate > 0) {
    // Little's law.
    const auto wait = std::chrono::duration<double>(static_cast<double>(dump.runnable.value_or(0)) /
                                                    static_cast<double>(rate));
    text += fmt::format(", about {} each at {} switches a second",
                        format_duration(std::chrono::round<Nanos>(wait)), rate);
  }
  if (Group* yielders = evidence.is_yield_storm ? find_yielders(dump) : nullptr) {
    const Stack& stack = *yielders->stack;
    const std::size_t depth = waiting_frame(stack);
    const std::string_view library = library_of(stack, depth);
    yielders->is_cause = true;
    return fmt::format(
        "{}; they keep yielding{}, so make {} wait instead.", text,
        library.empty() ? "" : fmt::format(" in {} ({})", short_name(stack.frames[depth]), library),
        phrase_for(dump.blame.emplace(blame_of(*yielders).value())));
  }
  if (!dump.pins.empty()) return text;
  return text + (evidence.usage.has_free_cpu()
                     ? "; that is overload, and a CPU is free, so add carriers."
                     : "; that is overload, and no CPU is free, so add CPUs or shed work.");
}

std::string phrase_for_loops(const Dump& dump, std::uint32_t count) {
  const std::uint32_t all = dump.diagnosis.carriers;
  if (count < all) return fmt::format("{} of {} event loops", count, all);
  return all == 1 ? "The event loop" : all == 2 ? "Both event loops" : fmt::format("All {} event loops", all);
}

std::string conclude_saturated_loops(Dump& dump, const Evidence& evidence) {
  const bool is_one = evidence.worst_loops == 1;
  const std::string_view remedy = !evidence.usage.has_free_cpu() ? "no CPU is free, so add CPUs or shed work"
                                  : dump.diagnosis.runtime == RuntimeKind::python
                                      ? "a CPU is free, so run more processes"
                                      : "a CPU is free, so spread the connections over more loops";
  return fmt::format("{} {} saturated, and no callback holds {} for long; that is overload, and {}.",
                     phrase_for_loops(dump, evidence.worst_loops), is_one ? "is" : "are",
                     is_one ? "it" : "one", remedy);
}

}  // namespace pintrace
