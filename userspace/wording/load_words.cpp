// The words for a process that lacks CPU time.
#include <fmt/core.h>

#include <cctype>
#include <cmath>

#include "analysis/frames/blame.hpp"
#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"
#include "diagnosis/load/usage.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

std::string mention_group(std::optional<Node> node, const Telling& telling) {
  if (!node) return {};
  const std::size_t count = telling.scene.cluster_of(*node).members.size();
  const std::optional<Frame> frame = telling.step({*node}, {}).frame;
  return fmt::format(
      "; the largest group is {} that {}{}", counted(count, "thread"),
      phrase_for_doing(awaited_by(telling.scene, *node), count, telling.scene.progress_of(*node).idle),
      frame ? " in " + phrase_for(*frame) : "");
}

void add_cpu_facts(Telling& telling) {
  const Usage& usage = telling.facts.usage;
  if (usage.cpus == 0) return;
  telling.view.because.push_back(
      fmt::format("Over {}, its threads ran on {:.2f} CPUs, and waited for {:.2f} more. Of the {} that it "
                  "may use, {:.2f} were idle.",
                  format_duration(usage.span), per_second(usage.threads.cpu, usage),
                  per_second(usage.threads.runqueue, usage), counted(usage.cpus, "CPU"),
                  per_second(usage.idle_cpu, usage)));
  if (usage.quota)
    telling.view.because.push_back(
        fmt::format("Its control group reached its quota of {:.2g} CPUs.", *usage.quota));
}

std::string tell_saturated_carriers(const Saturation& saturation, const std::string& remedy,
                                    Telling& telling) {
  const Schedulers& some = *telling.finding.schedulers;
  const std::uint64_t runnable =
      some.runnable_in(telling.scene.snapshot(telling.finding.process)).value_or(0);
  std::string text =
      fmt::format("{} {} saturated, {}: {} waiting for one", telling.carriers(some.carriers),
                  some.carriers == 1 ? "is" : "are",
                  some.held == 0 ? "and nothing pins" : fmt::format("{} of them held", some.held),
                  counted(runnable, "thread"));
  if (const double rate = std::floor(some.switches_per_second); rate > 0) {
    // Little's law.
    const std::chrono::duration<double> wait(static_cast<double>(runnable) / rate);
    text += fmt::format(", about {} each at {:.0f} switches a second",
                        format_duration(std::chrono::round<Nanos>(wait)), rate);
  }
  if (saturation.yielders) {
    const Stack& stack = telling.scene.stack_of(*saturation.yielders);
    const std::size_t depth = waiting_frame(stack);
    const std::string_view library = library_of(stack, depth);
    return fmt::format(
        "{}; they keep yielding{}, so make {} wait instead.", text,
        library.empty() ? "" : fmt::format(" in {} ({})", short_name(stack.frames[depth]), library),
        telling.line());
  }
  return fmt::format("{}; {}.", text, saturation.holds ? telling.tell_holds(*saturation.holds) : remedy);
}

}  // namespace

std::string tell(const Paused& paused, Telling& telling) {
  const ProcessEvidence& evidence = *telling.facts.evidence;
  const Usage& usage = telling.facts.usage;
  const std::string runtime = capitalized(descriptor_of(evidence.runtime).noun);
  std::vector<std::string>& because = telling.view.because;
  switch (paused.by) {
    case Paused::By::signal:
      because.emplace_back("The kernel has the process in a stopped state.");
      return fmt::format(
          "The process is stopped, so none of its threads runs; end its debugger, or go on with: kill -CONT "
          "{}",
          evidence.pid);
    case Paused::By::freezer:
      because.emplace_back("Its control group is frozen.");
      return "The process is frozen with its control group, as in a paused container, so none of its threads "
             "runs; thaw or unpause it.";
    case Paused::By::memory_limit: {
      const Limit& limit =
          *std::ranges::find(evidence.snapshots.front().limits, LimitKind::memory, &Limit::kind);
      because.push_back(fmt::format("In each of {}, the kernel held threads back for memory.",
                                    counted(evidence.snapshots.size(), "snapshot")));
      return fmt::format(
          "The process has reached {}, and the kernel holds back {} for it; raise that, or make it use "
          "less{}.",
          phrase_for(limit), counted(limit.stalled, "thread"), mention_group(paused.largest_group, telling));
    }
    case Paused::By::runtime:
      because.push_back(fmt::format("Each of {} had more threads held back than running.",
                                    counted(evidence.snapshots.size(), "snapshot")));
      return fmt::format(
          "{} itself has held back {} for {}, as at a safepoint, for a debugger or until there is memory{}.",
          runtime, counted(paused.held_back, "thread"), format_duration(evidence.watched()),
          mention_group(paused.largest_group, telling));
    case Paused::By::collector:
    case Paused::By::safepoints:
      break;
  }
  because.push_back(fmt::format("Of {}, pauses took {}, and the collector's {}.", format_duration(usage.span),
                                format_duration(usage.paused), format_duration(usage.collecting)));
  return fmt::format("{} had every thread stopped for {:.0f}% of the last {}{}.",
                     paused.by == Paused::By::collector ? "The garbage collector" : runtime + "'s safepoints",
                     100 * per_second(usage.paused, usage), format_duration(usage.span),
                     mention_group(paused.largest_group, telling));
}

std::string tell(const Throttling& throttling, Telling& telling) {
  add_cpu_facts(telling);
  const Usage& usage = telling.facts.usage;
  const std::vector<Schedulers>& schedulers = telling.facts.schedulers.by_state;
  if (throttling.by == Throttling::By::runtime) {
    return fmt::format(
        "Its {}s get {:.1f} CPUs, since its other threads, such as a collector's or a compiler's, take "
        "{:.1f}; see which with: top -H -p {}",
        carrier_noun(schedulers.front().kind), per_second(usage.carriers.cpu, usage),
        per_second(usage.process_cpu - usage.threads.cpu, usage), telling.facts.evidence->pid);
  }
  return fmt::format(
      "Its {} want {:.1f} CPUs and the process gets {:.1f}, {}.",
      throttling.is_of_carriers && !descriptor_of(schedulers.front().kind).is_loop ? "carriers" : "threads",
      throttling.wanted, throttling.got,
      usage.quota
          ? fmt::format("since it runs into a quota of {:.2g} CPUs; raise that or shed work", *usage.quota)
          : "since others on the machine take the rest; move them, or give it a higher priority");
}

std::string tell(const Saturation& saturation, Telling& telling) {
  const Schedulers& some = *telling.finding.schedulers;
  const SchedulerDescriptor& scheduler = descriptor_of(some.kind);
  telling.view.because.push_back(
      fmt::format("In most readings, no {} was idle and work was waiting. Holds took {}.",
                  scheduler.nouns().carrier, telling.held_share()));
  add_cpu_facts(telling);
  const std::string remedy =
      saturation.has_free_cpu
          ? fmt::format("that is overload, and a CPU is free, so {}", scheduler.way_to_scale)
          : fmt::format("that is overload, {}so add CPUs or shed work",
                        telling.facts.usage.cpus > 0 ? "and no CPU is free, " : "");
  if (!scheduler.is_loop) return tell_saturated_carriers(saturation, remedy, telling);
  return fmt::format("{} {} saturated, and no callback holds {} for long; {}.",
                     telling.carriers(some.carriers), some.carriers == 1 ? "is" : "are",
                     some.carriers == 1 ? "it" : "one", remedy);
}

}  // namespace pintrace
