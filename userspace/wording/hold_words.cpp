// The words for carriers that are held.
#include <fmt/core.h>

#include "base/text.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

std::string age_of(const Event& hold) {
  return (hold.duration_is_lower_bound ? "at least " : "") + format_duration(hold.duration);
}

std::string tell_recent_site(const RecentSite& site, const Telling& telling) {
  const Event& example = site.example;
  const bool is_wait = example.type == EventType::pinned || example.type == EventType::blocked;
  return fmt::format(
      "{} keep being {}{} for up to {}{}, which takes {}% of the {} time; change {}",
      descriptor_of(example.scheduler).nouns().work, is_wait ? "" : "found ", doing(example),
      format_duration(example.duration), example.sample ? ", under the threshold" : "", site.percent,
      carriers_possessive(example.scheduler, telling.facts.schedulers.carriers_of(example.scheduler)),
      telling.line());
}

// Of the thread at the end of a hold's chain.
std::string state_of(const Link& last, const Telling& telling) {
  const Actor& actor = telling.scene.actor(last.node);
  if (const Event* hold = telling.all_facts[last.node.process].hold_of(actor))
    return ", which is " + doing(*hold);
  if (last.wait == Link::Wait::carrier) return {};
  return actor.activity == Activity::unmounted   ? ", which is unmounted"
         : actor.activity == Activity::os_thread ? ", an OS thread"
                                                 : "";
}

void add_facts(Telling& telling, std::optional<std::uint64_t> runnable) {
  const Schedulers& some = *telling.finding.schedulers;
  const std::string_view noun = carrier_noun(some.kind);
  std::vector<std::string>& because = telling.view.because;
  if (some.held > 0)
    because.push_back(fmt::format("When the dump began, holds past the threshold had {} of {}.", some.held,
                                  counted(some.carriers, noun)));
  if (some.occupancy.held > Nanos())
    because.push_back(fmt::format("Holds of any length took {}.", telling.held_share()));
  if (runnable > 0U)
    because.push_back(fmt::format("{} ready to run, without a {}.",
                                  counted(*runnable, "thread was", "threads were"), noun));
}

// A loop's connections cannot move to another, so one that is held is enough.
std::string tell_starved_loops(const HoldCause& cause, Telling& telling) {
  const Schedulers& some = *telling.finding.schedulers;
  const std::uint32_t count = some.held > 0 ? some.held : some.carriers;
  return fmt::format("{} {}, so {} other work waits: {}.", telling.carriers(count),
                     some.held > 0
                         ? (count == 1 ? "is held" : "are held")
                         : fmt::format("{} held for {}", count == 1 ? "was" : "were", telling.held_share()),
                     count == 1 ? "its" : "their", telling.tell_holds(cause));
}

}  // namespace

std::string doing(const Event& hold) {
  if (hold.type == EventType::busy) return "running without yielding";
  const std::string object = hold.waits_on ? " on " + hold.waits_on->name : "";
  if (hold.operation == Operation::gil)
    return "waiting for the GIL" +
           (hold.lock && hold.lock->owner ? ", held by " + phrase_for(*hold.lock->owner) + "," : "");
  if (hold.type == EventType::long_turn)
    return fmt::format("keeping its {} through {}{}", descriptor_of(hold.scheduler).nouns().brief,
                       counted(hold.sleeps.value_or(0), "short wait"), object);
  if (hold.type == EventType::pinned) return fmt::format("pinned ({}){}", hold.reason, object);
  if (hold.operation == Operation::sleep) return "asleep";
  if (hold.operation == Operation::class_init) return "waiting for class " + hold.awaited_class;
  if (hold.operation == Operation::monitor_enter && hold.monitor)
    return "blocked on monitor " + hold.monitor->class_name;
  if (hold.operation < Operation::syscall) return "waiting for another thread";
  std::string text =
      hold.operation == Operation::page_fault ? "blocked on a page fault" : "blocked in " + hold.system_call;
  if (!hold.waits_on) return text;
  if (hold.waits_on->kind == ObjectKind::os_mutex) return "blocked on an OS mutex whose holder is unknown";
  if (hold.waits_on->kind == ObjectKind::static_guard)
    return "blocked on the guard of a function-local static";
  return text + object;
}

std::string Telling::tell_holds(const HoldCause& cause) {
  if (cause.open == nullptr) {
    return cause.recent != nullptr ? tell_recent_site(*cause.recent, *this)
                                   : "no stack of those holds was caught, so trace it to see where";
  }
  const Event& hold = *cause.open;
  if (finding.chain.empty()) {
    return fmt::format("{} {} been {} for {}; change {}", phrase_for(hold.thread),
                       cause.alike > 0 ? fmt::format("and {} more have", cause.alike) : "has", doing(hold),
                       age_of(hold), line());
  }
  if (std::vector<Step> steps = steps_of_owners(); steps.size() > 1) view.chain = std::move(steps);
  return fmt::format("{}{}; change {}", summary_of_owners(), state_of(finding.chain.back(), *this), line());
}

std::string tell(const Holding& holding, Telling& telling) {
  const Schedulers& some = *telling.finding.schedulers;
  const auto runnable = some.runnable_in(telling.scene.snapshot(telling.finding.process));
  add_facts(telling, runnable);
  if (telling.finding.verdict == Verdict::held) {
    return fmt::format("Nothing is starved yet, but the {} held for {}: {}.",
                       fmt::format("{}{}", carrier_noun(some.kind), some.carriers == 1 ? " was" : "s were"),
                       telling.held_share(), telling.tell_holds(holding.cause));
  }
  if (descriptor_of(some.kind).is_loop) return tell_starved_loops(holding.cause, telling);
  if (const Event* hold = holding.cause.open; some.missed_wake_up && hold != nullptr) {
    return fmt::format(
        "Missed wake-up: {} of {} held, and the scheduler has woken no other for {}, which may wait for as "
        "long as {} is {}; change {}.",
        some.held, counted(some.carriers, "carrier"), counted(runnable.value_or(0), "runnable thread"),
        phrase_for(hold->thread), doing(*hold), telling.line());
  }
  return fmt::format(
      "{}{}: {}.",
      some.held >= some.carriers
          ? fmt::format("{} {} held", telling.carriers(some.carriers), some.carriers == 1 ? "is" : "are")
          : "The carriers were held for " + telling.held_share(),
      runnable > 0U ? fmt::format(", with {} waiting for one", counted(*runnable, "thread")) : "",
      telling.tell_holds(holding.cause));
}

std::string tell(const EarlierStall& /*stall*/, Telling& telling) {
  telling.view.because.emplace_back(
      "The trace saw every carrier of a scheduler held, just before this dump.");
  return std::string(kUnexplainedStall);
}

}  // namespace pintrace
