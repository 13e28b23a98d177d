#include "analysis/hangs/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/advice.hpp"
#include "analysis/hangs/wording.hpp"
#include "analysis/short_name.hpp"
#include "analysis/sites.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostLinks = 12;

// What the thread on a held carrier is doing.
std::string doing(const Event& pin) {
  if (pin.type == EventType::busy) return "running without yielding";
  const std::string object = pin.waits_on ? " on " + pin.waits_on->name : "";
  if (pin.operation == Operation::gil)
    return "waiting for the GIL" +
           (pin.lock && pin.lock->owner ? ", held by " + phrase_for(*pin.lock->owner) + "," : "");
  if (pin.type == EventType::long_turn)
    return fmt::format("keeping its {} through {}{}", pin.on_loop ? "loop" : "carrier",
                       counted(pin.sleeps.value_or(0), "short wait"), object);
  if (pin.type == EventType::pinned) return fmt::format("pinned ({}){}", pin.reason, object);
  if (pin.operation == Operation::sleep) return "asleep";
  if (pin.operation == Operation::class_init) return "waiting for class " + pin.awaited_class;
  if (pin.operation == Operation::monitor_enter && pin.monitor)
    return "blocked on monitor " + pin.monitor->class_name;
  if (pin.operation < Operation::syscall) return "waiting for another thread";
  std::string text =
      pin.operation == Operation::page_fault ? "blocked on a page fault" : "blocked in " + pin.system_call;
  if (!pin.waits_on) return text;
  if (pin.waits_on->kind == ObjectKind::os_mutex) return "blocked on an OS mutex whose holder is unknown";
  if (pin.waits_on->kind == ObjectKind::static_guard)
    return "blocked on the guard of a function-local static";
  return text + object;
}

// What the line to change has to do with the pin.
std::string relation_to(const Event& pin, const Blame& blame) {
  if (!blame.pinned_by) return {};
  const Pinner& pinner = *blame.pinned_by;
  const std::string holds = pinner.monitor != nullptr ? "holds monitor " + pinner.monitor->class_name : "";
  if (pinner.depth == blame.depth) return holds.empty() ? "" : ", which " + holds;
  const std::string_view library = library_of(*pin.stack, pinner.depth);
  return fmt::format(", where {}{} {}", short_name(pin.stack->frames[pinner.depth]),
                     library.empty() ? "" : fmt::format(" ({})", library), holds.empty() ? "pins" : holds);
}

// A shared helper may be right to block, and its caller wrong to be on a loop.
std::string callback_of(const Event& hold, const Blame& blame) {
  if (!hold.on_loop || hold.operation == Operation::gil || !blame.depth) return {};
  const std::vector<Frame>& frames = hold.stack->frames;
  const Frame* callback = nullptr;
  for (const Frame& frame : std::span(frames).subspan(*blame.depth)) {
    if (frame.origin != FrameOrigin::own) break;
    const Frame& inner = callback != nullptr ? *callback : frames[*blame.depth];
    // A bridge method has the name of the one that it calls.
    if (frame.function != inner.function && frame.line > 0) callback = &frame;
  }
  return callback != nullptr ? fmt::format(", which {} runs on the loop", phrase_for(*callback)) : "";
}

class Narrator {
 public:
  Narrator(Dump& dump, const Evidence& evidence) : dump_(dump), evidence_(evidence) {}

  std::string sentence() {
    switch (dump_.diagnosis.verdict) {
      case Verdict::deadlocked:
        return deadlocked();
      case Verdict::starved:
        return evidence_.missed_wake_up ? missed_wake_up() : starved();
      case Verdict::paused:
        return conclude_paused(dump_, evidence_);
      case Verdict::throttled:
        return conclude_throttled(dump_, evidence_.usage);
      case Verdict::saturated:
        return saturated();
      case Verdict::stuck:
      case Verdict::contended:
        return conclude_jam(dump_, evidence_.jam.value());
      case Verdict::unknown:
        return unknown();
      case Verdict::healthy:
        break;
    }
    return healthy();
  }

 private:
  std::string deadlocked() {
    const Chain chain = follow(evidence_.in_cycle.value());
    const Event* pin = pin_of(chain.first);
    show(chain);
    if (!chain.ends_at_carriers) {
      const std::string line = blame_thread(chain.first);
      const bool is_ring = chain.last.id == chain.first.id;
      dump_.advice = chain.is_of_locks && is_ring && chain.links > 1 ? kLockOrderAdvice
                     : awaited_by(chain.first) != nullptr && !is_owned(awaited_by(chain.first)->kind) &&
                             chain.last_resource != nullptr &&
                             (chain.last_resource->kind == WaitKind::monitor ||
                              chain.last_resource->kind == WaitKind::lock)
                         ? kWaitUnderLockAdvice
                         : "";
      if (chain.last_resource != nullptr && chain.last_resource->is_queued) dump_.advice = kOwnLoopAdvice;
      return fmt::format("Deadlock: {}; change {}.", chain.links > 1 ? name_ring(chain) : chain.text, line);
    }
    // Blocking on an OS mutex is what it is for. The mistake is to hold one across a switch.
    const bool holder_to_blame = pin == nullptr || pin->type == EventType::blocked;
    if (dump_.diagnosis.on_loop) {
      dump_.advice = kAwaitUnderLockAdvice;
      return fmt::format("Deadlock: {}; change {}.", chain.text, blame_thread(chain.last));
    }
    return fmt::format(
        "{} deadlocked{}: {}; change {}.", phrase_for_all_carriers(dump_), since(), chain.text,
        holder_to_blame ? blame_thread(chain.last) + ", where it left its carrier" : blame(*pin));
  }

  std::string starved() {
    if (dump_.diagnosis.on_loop) return starved_loops();
    const std::string queue =
        dump_.runnable > 0U ? fmt::format(", with {} waiting for one", counted(*dump_.runnable, "thread"))
                            : "";
    const bool just_now = dump_.diagnosis.held >= dump_.diagnosis.carriers;
    return fmt::format(
        "{}{}: {}.",
        just_now ? phrase_for_all_carriers(dump_) + " held" : "The carriers were held for " + held_share(),
        queue, worst_pin());
  }

  // A loop's connections cannot move to another, so one that is held is enough.
  std::string starved_loops() {
    const bool just_now = dump_.diagnosis.held > 0;
    const std::uint32_t count = just_now ? dump_.diagnosis.held : evidence_.worst_loops;
    return fmt::format("{} {}, so {} other work waits: {}.", phrase_for_loops(dump_, count),
                       just_now ? (count == 1 ? "is held" : "are held")
                                : fmt::format("{} held for {}", count == 1 ? "was" : "were", held_share()),
                       count == 1 ? "its" : "their", worst_pin());
  }

  std::string saturated() {
    const std::string text = dump_.diagnosis.on_loop ? conclude_saturated_loops(dump_, evidence_)
                                                     : conclude_saturated(dump_, evidence_);
    return text.ends_with('.') ? text : fmt::format("{}; {}.", text, worst_pin());
  }

  std::string healthy() {
    const Diagnosis& found = dump_.diagnosis;
    const std::string checked = fmt::format(
        "{}blocked calls and page faults of {} or more, runs of {} or more, pauses, CPU time, {}and what "
        "{} wait for",
        found.on_loop ? "" : "pins, ", format_setting(evidence_.threshold),
        format_setting(evidence_.busy_threshold),
        !found.on_loop && evidence_.loops > 0 ? counted(evidence_.loops, "event loop") + ", " : "",
        count_threads(found, dump_.threads));
    if (found.on_loop && found.carriers == 0)
      return fmt::format(
          "Not stuck, but no event loop runs in this process, as in one that only starts workers; checked "
          "{}.",
          checked);
    if (found.on_loop && evidence_.occupancy.is_mostly_held() && !dump_.recent.empty())
      return fmt::format("Not stalled: no event loop is held now, but {}.", worst_pin());
    if (found.on_loop)
      return fmt::format("Not blocked: 0 of {} held, and nothing is stuck; checked {}.",
                         counted(found.carriers, "event loop"), checked);
    if (found.carriers == 0)
      return fmt::format("Not stuck, and not pinning: no scheduler has started; checked {}.", checked);
    if (dump_.pins.empty() && evidence_.occupancy.is_mostly_held() && !dump_.recent.empty()) {
      return fmt::format(
          "Not stalled: few threads wait for a carrier, and there is no deadlock among {}, but {}.",
          counted(dump_.threads, "thread"), worst_pin());
    }
    if (dump_.pins.empty())
      return fmt::format("Not pinning: 0 of {} held, and nothing is stuck; checked {}.",
                         counted(found.carriers, "carrier"), checked);
    return fmt::format("Not stalled: {} of {} held, and no deadlock among {}, but {}.", found.held,
                       counted(found.carriers, "carrier"), counted(dump_.threads, "thread"), worst_pin());
  }

  std::string unknown() {
    const std::size_t more = dump_.not_checked.size() - 1;
    return fmt::format("No problem was found, but this is no all-clear: it leaves out {}{}{}.",
                       dump_.not_checked.at(0), more > 0 ? fmt::format(", and {} more", more) : "",
                       dump_.pins.empty() ? "" : "; meanwhile, " + worst_pin());
  }

  std::string missed_wake_up() {
    if (dump_.pins.empty()) return starved();
    const Event& pin = *std::ranges::max_element(dump_.pins, {}, &Event::duration);
    return fmt::format(
        "Missed wake-up: {} of {} held, and the scheduler has woken no other for {}, which may wait for as "
        "long as {} is {}; change {}.",
        dump_.diagnosis.held, counted(dump_.diagnosis.carriers, "carrier"),
        counted(dump_.runnable.value_or(0), "runnable thread"), phrase_for(pin.thread), doing(pin),
        blame(pin));
  }

  struct Chain {
    std::string text;
    ThreadName first, last;
    bool ends_at_carriers = false;
    bool is_of_locks = true;  // each step is a monitor or a lock that has an owner
    std::size_t links = 0;
    const Resource* last_resource = nullptr;
    std::vector<std::pair<ThreadName, std::string>> steps{};
  };

  static std::string name_ring(const Chain& chain) {
    const std::string first = phrase_for(chain.steps.at(0).first),
                      second = phrase_for(chain.steps.at(1).first);
    if (chain.links == 2) return fmt::format("{} and {} wait for each other", first, second);
    return fmt::format("{}, {} and {}{} more wait for each other", first, second,
                       chain.links == kMostLinks ? "at least " : "", chain.links - 2);
  }

  void show(const Chain& chain) {
    for (const auto& [thread, text] : chain.steps) {
      const Event* pin = pin_of(thread);
      const ThreadView* view = view_of(thread);
      const Stack* stack = pin != nullptr ? pin->stack.get() : view != nullptr ? view->stack.get() : nullptr;
      const auto depth = stack != nullptr ? own_frame_from(*stack) : std::nullopt;
      dump_.chain.push_back({text, depth ? std::optional(stack->frames[*depth]) : std::nullopt});
      mark_as_cause(thread);
    }
    mark_as_cause(chain.last);
  }

  void mark_as_cause(const ThreadName& thread) {
    for (Group& group : dump_.groups)
      group.is_cause |= std::ranges::count(group.threads, thread.id, &ThreadName::id) != 0;
  }

  // The last carrier to be held closed the cycle.
  [[nodiscard]] std::string since() const {
    const auto last = std::ranges::min_element(dump_.pins, {}, &Event::duration);
    if (last == dump_.pins.end()) return {};
    return fmt::format(", held for {}{}", last->duration_is_lower_bound ? "at least " : "",
                       format_duration(last->duration));
  }

  [[nodiscard]] const Event* pin_of(const ThreadName& thread) const {
    const auto found =
        std::ranges::find(dump_.pins, thread.id, [](const Event& pin) { return pin.thread.id; });
    return found != dump_.pins.end() ? &*found : nullptr;
  }

  [[nodiscard]] const ThreadView* view_of(const ThreadName& thread) const {
    const auto found =
        std::ranges::find(dump_.holders, thread.id, [](const ThreadView& view) { return view.thread.id; });
    return found != dump_.holders.end() ? &*found : nullptr;
  }

  [[nodiscard]] const Resource* awaited_by(const ThreadName& thread) const {
    for (const WaitGroup& group : dump_.waits) {
      if (std::ranges::any_of(group.waiters,
                              [&](const Waiter& waiter) { return waiter.thread.id == thread.id; }))
        return &group.resource;
    }
    return nullptr;
  }

  [[nodiscard]] std::string held_share() const {
    const Occupancy& occupancy = evidence_.occupancy;
    return fmt::format("{}% of the last {}", 100 * occupancy.held / std::max(occupancy.capacity, Nanos(1)),
                       format_duration(occupancy.span));
  }

  // These name a line to change, and make it the dump's.
  std::string blame(const Stack& stack, std::optional<std::size_t> depth) {
    if (!depth) return "an unknown place";
    return phrase_for(dump_.blame.emplace(stack.frames[*depth]));
  }

  std::string blame(const Event& pin) {
    const Blame found = blame_of(pin);
    dump_.advice = advice_on(pin);
    return blame(*pin.stack, found.depth) + relation_to(pin, found) + callback_of(pin, found);
  }

  // The owner of a monitor is to blame where it took it.
  std::string blame_thread(const ThreadName& thread, const Resource* owned = nullptr) {
    if (const Event* pin = pin_of(thread)) return blame(*pin);
    const ThreadView* view = view_of(thread);
    if (view == nullptr || view->stack->frames.empty()) return "the code of " + phrase_for(thread);
    int from = 0;
    for (const HeldMonitor& held : view->held_monitors) {
      if (owned != nullptr && held.address == owned->address) from = std::max(held.depth, 0);
    }
    return blame(*view->stack, own_frame_from(*view->stack, static_cast<std::size_t>(from)));
  }

  // Its text tells a single link in full, and of a longer chain only the ends.
  [[nodiscard]] Chain follow(const ThreadName& start) const {
    Chain chain{phrase_for(start), start, start};
    std::set<std::uint64_t> seen;
    for (const Resource* resource = nullptr; chain.links < kMostLinks && seen.insert(chain.last.id).second &&
                                             (resource = awaited_by(chain.last)) != nullptr;) {
      if (resource->kind == WaitKind::carrier) {
        const std::string_view text =
            dump_.diagnosis.on_loop ? " needs that loop to go on" : " is runnable but has no carrier";
        chain.text += fmt::format("{}{}", chain.links > 0 ? ", which" : "", text);
        chain.steps.emplace_back(chain.last, fmt::format("{}{}", phrase_for(chain.last), text));
        chain.ends_at_carriers = true;
        break;
      }
      chain.text = fmt::format("{} waits for {}{}", phrase_for(chain.last), phrase_for(*resource),
                               phrase_for_holder(*resource));
      chain.steps.emplace_back(chain.last, chain.text);
      chain.is_of_locks &= resource->kind <= WaitKind::lock && resource->holder;
      chain.last_resource = resource;
      const bool goes_on = resource->holder || resource->next_in_line;
      if (goes_on) chain.last = resource->holder ? *resource->holder : *resource->next_in_line;
      if (++chain.links > 1)
        chain.text = fmt::format("{} waits, in {} steps, for {}", phrase_for(start), chain.links,
                                 goes_on ? phrase_for(chain.last) : phrase_for(*resource));
      if (!goes_on) break;
    }
    return chain;
  }

  // The open hold that stands for the worst site, or null if those of that site are over or short.
  [[nodiscard]] const Event* open_example() const {
    const Event* longest = nullptr;
    for (const Event& pin : dump_.pins) {
      const bool is_there = dump_.recent.empty() || site_hash(pin) == site_hash(dump_.recent.front().example);
      if (is_there && (longest == nullptr || pin.duration > longest->duration)) longest = &pin;
    }
    return longest;
  }

  std::string worst_recent_site() {
    if (dump_.recent.empty()) return "no stack of those holds was caught, so trace it to see where";
    const auto& [example, share] = dump_.recent.front();
    return fmt::format("{} keep being {} for up to {}{}, which takes {:.0f}% of the {} time; change {}",
                       example.on_loop ? "callbacks" : "threads",
                       example.type == EventType::pinned || example.type == EventType::blocked
                           ? doing(example)
                           : "found " + doing(example),
                       format_duration(example.duration), example.sample ? ", under the threshold" : "",
                       100 * share, carriers_possessive(dump_.diagnosis), blame(example));
  }

  std::string worst_pin() {
    const Event* example = open_example();
    if (example == nullptr) return worst_recent_site();
    const Event& pin = *example;
    const Chain chain = follow(pin.thread);
    if (chain.last.id == pin.thread.id || pin.operation == Operation::gil) {
      const auto others = std::ranges::count(dump_.pins, site_hash(pin), site_hash) - 1;
      return fmt::format("{} {} been {} for {}{}; change {}", phrase_for(pin.thread),
                         others > 0 ? fmt::format("and {} more have", others) : "has", doing(pin),
                         pin.duration_is_lower_bound ? "at least " : "", format_duration(pin.duration),
                         blame(pin));
    }
    if (chain.steps.size() > 1) show(chain);
    mark_as_cause(chain.last);
    const Event* culprit = pin_of(chain.last);
    const ThreadView* view = view_of(chain.last);
    std::string state;
    if (culprit != nullptr) {
      state = ", which is " + doing(*culprit);
    } else if (view != nullptr && !chain.ends_at_carriers) {
      state = view->activity == Activity::unmounted   ? ", which is unmounted"
              : view->activity == Activity::os_thread ? ", an OS thread"
                                                      : "";
    }
    if (pin.on_loop && culprit == nullptr) dump_.advice = advice_on(pin);
    return fmt::format("{}{}; change {}", chain.text, state, blame_thread(chain.last, chain.last_resource));
  }

  Dump& dump_;
  const Evidence& evidence_;
};

}  // namespace

void conclude(Dump& dump, const Evidence& evidence) {
  dump.diagnosis.sentence = Narrator(dump, evidence).sentence();
}

}  // namespace pintrace
