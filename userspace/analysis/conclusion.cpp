#include "analysis/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/advice.hpp"
#include "analysis/short_name.hpp"
#include "analysis/sites.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostLinks = 4;

std::string name_of(const ThreadName& thread) {
  return fmt::format("{} #{}", thread.name.empty() ? "thread" : thread.name, thread.id);
}

std::string place_of(const Frame& frame) {
  if (frame.file.empty() || frame.line == 0) return short_name(frame);
  return fmt::format("{} ({}:{})", short_name(frame), base_name(frame.file), frame.line);
}

// What the thread on a held carrier is doing.
std::string doing(const Event& pin) {
  if (pin.type == EventType::busy) return "running without yielding";
  const std::string object = pin.waits_on ? " on " + pin.waits_on->name : "";
  if (pin.type == EventType::long_turn)
    return fmt::format("keeping its carrier through {}{}", counted(pin.sleeps.value_or(0), "short wait"),
                       object);
  if (pin.type == EventType::pinned) return fmt::format("pinned ({}){}", pin.reason, object);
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

class Narrator {
 public:
  Narrator(Dump& dump, const Evidence& evidence) : dump_(dump), evidence_(evidence) {}

  std::string sentence() {
    switch (dump_.diagnosis.verdict) {
      case Verdict::deadlocked:
        return deadlocked();
      case Verdict::starved:
        return starved();
      case Verdict::saturated:
        return saturated();
      case Verdict::unknown:
        return unknown();
      case Verdict::healthy:
        break;
    }
    return evidence_.missed_wake_up ? missed_wake_up() : healthy();
  }

 private:
  std::string deadlocked() {
    const Chain chain = follow(evidence_.in_cycle.value());
    const Event* pin = pin_of(chain.first);
    if (!chain.ends_at_carriers) {
      const std::string line = blame_thread(chain.first);
      dump_.advice =
          chain.is_of_locks && chain.last.id == chain.first.id && chain.links > 1 ? kLockOrderAdvice : "";
      return fmt::format("Deadlock: {}; change {}.", chain.text, line);
    }
    // Blocking on an OS mutex is what it is for. The mistake is to hold one across a switch.
    const bool holder_to_blame = pin == nullptr || pin->type == EventType::blocked;
    return fmt::format(
        "{} deadlocked{}: {}; change {}.", all_carriers(), since(), chain.text,
        holder_to_blame ? blame_thread(chain.last) + ", where it left its carrier" : blame(*pin));
  }

  std::string starved() {
    const std::string queue =
        dump_.runnable > 0 ? fmt::format(", with {} waiting for one", counted(dump_.runnable, "thread")) : "";
    const bool just_now = dump_.diagnosis.held >= dump_.diagnosis.carriers;
    return fmt::format("{} held{}{}: {}.", all_carriers(), just_now ? "" : " for " + held_share(), queue,
                       worst_pin());
  }

  std::string saturated() {
    std::string text = fmt::format(
        "{} saturated, {}: {} waiting for one", all_carriers(),
        dump_.pins.empty() ? "and nothing pins" : fmt::format("{} of them held", dump_.diagnosis.held),
        counted(dump_.runnable, "thread"));
    if (const std::uint64_t rate = dump_.switches_per_second.value_or(0); rate > 0) {
      // Little's law.
      const auto wait =
          std::chrono::duration<double>(static_cast<double>(dump_.runnable) / static_cast<double>(rate));
      text += fmt::format(", about {} each at {} switches a second",
                          format_duration(std::chrono::round<Nanos>(wait)), rate);
    }
    if (dump_.switches_per_second == 0U && dump_.pins.empty())
      return text +
             "; their threads do not yield, but got too little CPU time to count as busy, so check the "
             "machine's load and the CPU quota.";
    const ThreadView* queued = evidence_.queued ? view_of(*evidence_.queued) : nullptr;
    if (queued != nullptr && is_yielding(*queued->stack))
      return fmt::format("{}; they keep yielding, so make {} wait instead.", text,
                         blame_thread(queued->thread));
    return text + (dump_.pins.empty() ? "; that is overload, so add carriers or shed work."
                                      : "; " + worst_pin() + ".");
  }

  std::string healthy() {
    const Diagnosis& found = dump_.diagnosis;
    const std::string checked = fmt::format(
        "pins, blocked calls and page faults of {} or more, runs of {} or more, and the monitors, locks and "
        "classes that {} wait for",
        format_setting(evidence_.threshold), format_setting(evidence_.busy_threshold),
        counted(dump_.threads, "thread"));
    if (found.carriers == 0)
      return fmt::format("Not pinning: no scheduler has started; checked {}.", checked);
    if (dump_.pins.empty() && evidence_.occupancy.is_mostly_held() && !dump_.recent.empty()) {
      return fmt::format(
          "Not stalled: few threads wait for a carrier, and there is no deadlock among {}, but {}.",
          counted(dump_.threads, "thread"), worst_pin());
    }
    if (dump_.pins.empty())
      return fmt::format("Not pinning: 0 of {} held, and no deadlock; checked {}.",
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
    const Event& pin = *std::ranges::max_element(dump_.pins, {}, &Event::duration);
    return fmt::format(
        "Missed wake-up: {} of {} held, and the scheduler has woken no other for {}, which may wait for as "
        "long as {} is {}; change {}.",
        dump_.diagnosis.held, counted(dump_.diagnosis.carriers, "carrier"),
        counted(dump_.runnable, "runnable thread"), name_of(pin.thread), doing(pin), blame(pin));
  }

  struct Chain {
    std::string text;
    ThreadName first, last;
    bool ends_at_carriers = false;
    bool is_of_locks = true;  // each step is a monitor or a lock that has an owner
    std::size_t links = 0;
    const Resource* last_resource = nullptr;
  };

  [[nodiscard]] std::string all_carriers() const {
    const std::uint32_t count = dump_.diagnosis.carriers;
    return count == 1   ? "The only carrier is"
           : count == 2 ? "Both carriers are"
                        : fmt::format("All {} carriers are", count);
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
    return place_of(dump_.blame.emplace(stack.frames[*depth]));
  }

  std::string blame(const Event& pin) {
    const Blame found = blame_of(pin);
    dump_.advice = advice_on(pin);
    return blame(*pin.stack, found.depth) + relation_to(pin, found);
  }

  // The owner of a monitor is to blame where it took it.
  std::string blame_thread(const ThreadName& thread, const Resource* owned = nullptr) {
    if (const Event* pin = pin_of(thread)) return blame(*pin);
    const ThreadView* view = view_of(thread);
    if (view == nullptr || view->stack->frames.empty()) return "the code of " + name_of(thread);
    int from = 0;
    for (const HeldMonitor& held : view->held_monitors) {
      if (owned != nullptr && held.address == owned->address) from = std::max(held.depth, 0);
    }
    return blame(*view->stack, own_frame_from(*view->stack, static_cast<std::size_t>(from)));
  }

  // "a #1 waits for monitor M, held by b #2, which waits for ..."
  [[nodiscard]] Chain follow(const ThreadName& start) const {
    Chain chain{name_of(start), start, start};
    std::set<std::uint64_t> seen;
    for (const Resource* resource = nullptr;
         seen.insert(chain.last.id).second && (resource = awaited_by(chain.last)) != nullptr;) {
      const std::string_view which = seen.size() > 1 ? ", which" : "";
      if (resource->kind == ResourceKind::carrier) {
        chain.text += fmt::format("{} is runnable but has no carrier", which);
        chain.ends_at_carriers = true;
        break;
      }
      if (seen.size() > kMostLinks) {
        chain.text += ", and so on";
        break;
      }
      chain.text +=
          fmt::format("{} waits for {} {}", which, pintrace::name_of(resource->kind), resource->name);
      chain.is_of_locks &= resource->kind != ResourceKind::class_init && resource->holder;
      chain.last_resource = resource;
      ++chain.links;
      if (!resource->holder && !resource->next_in_line) break;
      chain.last = resource->holder ? *resource->holder : *resource->next_in_line;
      chain.text += resource->holder ? ", held by " : ", which is free, but next in line is ";
      chain.text += name_of(chain.last);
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
    return fmt::format(
        "threads keep being {} for up to {}{}, which takes {:.0f}% of the carriers' time; change {}",
        example.type == EventType::pinned || example.type == EventType::blocked ? doing(example)
                                                                                : "found " + doing(example),
        format_duration(example.duration), example.sample ? ", under the threshold" : "", 100 * share,
        blame(example));
  }

  std::string worst_pin() {
    const Event* example = open_example();
    if (example == nullptr) return worst_recent_site();
    const Event& pin = *example;
    const Chain chain = follow(pin.thread);
    if (chain.last.id == pin.thread.id) {
      const auto others = std::ranges::count(dump_.pins, site_hash(pin), site_hash) - 1;
      return fmt::format("{} {} been {} for {}{}; change {}", name_of(pin.thread),
                         others > 0 ? fmt::format("and {} more have", others) : "has", doing(pin),
                         pin.duration_is_lower_bound ? "at least " : "", format_duration(pin.duration),
                         blame(pin));
    }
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
    return fmt::format("{}{}; change {}", chain.text, state, blame_thread(chain.last, chain.last_resource));
  }

  Dump& dump_;
  const Evidence& evidence_;
};

}  // namespace

bool is_yielding(const Stack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame& frame) {
    return frame.function == "green::yield" || frame.function == "java.lang.Thread.yield";
  });
}

void conclude(Dump& dump, const Evidence& evidence) {
  dump.diagnosis.sentence = Narrator(dump, evidence).sentence();
}

}  // namespace pintrace
