#include "analysis/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/short_name.hpp"
#include "analysis/sites.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostLinks = 4;

std::string name_of(const ThreadName& thread) {
  return fmt::format("{} #{}", thread.name.empty() ? "thread" : thread.name, thread.id);
}

std::string place_of(const Stack& stack, std::optional<std::size_t> index) {
  if (!index || *index >= stack.frames.size()) return "an unknown place";
  const Frame& frame = stack.frames[*index];
  if (frame.file.empty() || frame.line == 0) return short_name(frame);
  return fmt::format("{} ({}:{})", short_name(frame), base_name(frame.file), frame.line);
}

std::string site_of(const Stack& stack) { return place_of(stack, site_frame(stack)); }

// What the thread on a held carrier is doing.
std::string doing(const Event& pin) {
  if (pin.type == EventType::busy) return "running without yielding";
  if (pin.type == EventType::pinned) return fmt::format("pinned ({})", pin.reason);
  std::string text =
      pin.operation == Operation::page_fault ? "blocked on a page fault" : "blocked in " + pin.system_call;
  if (!pin.waits_on) return text;
  if (pin.waits_on->kind == ObjectKind::os_mutex) return "blocked on an OS mutex whose holder is unknown";
  if (pin.waits_on->kind == ObjectKind::static_guard)
    return "blocked on the guard of a function-local static";
  return text + " on " + pin.waits_on->name;
}

// The line that keeps the thread on its carrier.
std::string line_to_change(const Event& pin) {
  const bool by_monitor = pin.causes == std::vector{Cause::monitor_held} && !pin.held_monitors.empty();
  if (!by_monitor || pin.held_monitors.front().depth < 0) return site_of(*pin.stack);
  const HeldMonitor& held = pin.held_monitors.front();
  return fmt::format("{}, which holds monitor {}", place_of(*pin.stack, static_cast<std::size_t>(held.depth)),
                     held.class_name);
}

class Narrator {
 public:
  Narrator(const Dump& dump, const Evidence& evidence) : dump_(dump), evidence_(evidence) {}

  [[nodiscard]] std::string deadlocked() const {
    const Chain chain = follow(evidence_.in_cycle.value());
    const Event* pin = pin_of(chain.first);
    if (!chain.ends_at_carriers)
      return fmt::format("Deadlock: {}; change {}.", chain.text, site_of_thread(chain.first));
    // Blocking on an OS mutex is what it is for. The mistake is to hold one across a switch.
    const bool holder_to_blame = pin == nullptr || pin->type == EventType::blocked;
    return fmt::format(
        "{} deadlocked{}: {}; change {}.", all_carriers(), since(), chain.text,
        holder_to_blame ? site_of_thread(chain.last) + ", where it left its carrier" : line_to_change(*pin));
  }

  [[nodiscard]] std::string starved() const {
    const std::string queue =
        dump_.runnable > 0 ? fmt::format(", with {} waiting for one", counted(dump_.runnable, "thread")) : "";
    return fmt::format("{} held{}: {}.", all_carriers(), queue, worst_pin());
  }

  [[nodiscard]] std::string saturated() const {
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
      return fmt::format("{}; they keep yielding, so make {} wait instead.", text, site_of(*queued->stack));
    return text + (dump_.pins.empty() ? "; that is overload, so add carriers or shed work."
                                      : "; " + worst_pin() + ".");
  }

  [[nodiscard]] std::string healthy() const {
    const Diagnosis& found = dump_.diagnosis;
    const std::string checked = fmt::format(
        "pins, blocked calls and page faults of {} or more, runs of {} or more, and the monitors, locks and "
        "classes that {} wait for",
        format_setting(evidence_.threshold), format_setting(evidence_.busy_threshold),
        counted(dump_.threads, "thread"));
    if (found.carriers == 0)
      return fmt::format("Not pinning: no scheduler has started; checked {}.", checked);
    if (dump_.pins.empty())
      return fmt::format("Not pinning: 0 of {} held, and no deadlock; checked {}.",
                         counted(found.carriers, "carrier"), checked);
    return fmt::format("Not stalled: {} of {} held, and no deadlock among {}, but {}.", found.held,
                       counted(found.carriers, "carrier"), counted(dump_.threads, "thread"), worst_pin());
  }

  [[nodiscard]] std::string unknown() const {
    const std::size_t more = dump_.not_checked.size() - 1;
    return fmt::format("No problem was found, but this is no all-clear: it leaves out {}{}{}.",
                       dump_.not_checked.at(0), more > 0 ? fmt::format(", and {} more", more) : "",
                       dump_.pins.empty() ? "" : "; meanwhile, " + worst_pin());
  }

  [[nodiscard]] std::string missed_wake_up() const {
    const Event& pin = *std::ranges::max_element(dump_.pins, {}, &Event::duration);
    return fmt::format(
        "Missed wake-up: {} of {} held, and the scheduler has woken no other for {}, which may wait for as "
        "long as {} is {}; change {}.",
        dump_.diagnosis.held, counted(dump_.diagnosis.carriers, "carrier"),
        counted(dump_.runnable, "runnable thread"), name_of(pin.thread), doing(pin), line_to_change(pin));
  }

 private:
  struct Chain {
    std::string text;
    ThreadName first, last;
    bool ends_at_carriers = false;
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

  [[nodiscard]] std::string site_of_thread(const ThreadName& thread) const {
    if (const Event* pin = pin_of(thread)) return site_of(*pin->stack);
    const ThreadView* view = view_of(thread);
    return view != nullptr && !view->stack->frames.empty() ? site_of(*view->stack)
                                                           : "the code of " + name_of(thread);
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
      if (!resource->holder && !resource->next_in_line) break;
      chain.last = resource->holder ? *resource->holder : *resource->next_in_line;
      chain.text += resource->holder ? ", held by " : ", which is free, but next in line is ";
      chain.text += name_of(chain.last);
    }
    return chain;
  }

  // The site that holds the most carriers, and of those the one that has for longest.
  [[nodiscard]] std::string worst_pin() const {
    std::map<std::string, std::size_t> counts;
    for (const Event& pin : dump_.pins) ++counts[site_of(*pin.stack)];
    const Event& pin = *std::ranges::max_element(dump_.pins, {}, [&](const Event& one) {
      return std::pair(counts[site_of(*one.stack)], one.duration);
    });
    const Chain chain = follow(pin.thread);
    if (chain.last.id == pin.thread.id) {
      const std::size_t others = counts[site_of(*pin.stack)] - 1;
      return fmt::format("{} {} been {} for {}{}; change {}", name_of(pin.thread),
                         others > 0 ? fmt::format("and {} more have", others) : "has", doing(pin),
                         pin.duration_is_lower_bound ? "at least " : "", format_duration(pin.duration),
                         line_to_change(pin));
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
    return fmt::format("{}{}; change {}", chain.text, state, site_of_thread(chain.last));
  }

  const Dump& dump_;
  const Evidence& evidence_;
};

}  // namespace

bool is_yielding(const Stack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame& frame) {
    return frame.function == "green::yield" || frame.function == "java.lang.Thread.yield";
  });
}

std::string conclude(const Dump& dump, const Evidence& evidence) {
  const Narrator narrator(dump, evidence);
  switch (dump.diagnosis.verdict) {
    case Verdict::deadlocked:
      return narrator.deadlocked();
    case Verdict::starved:
      return narrator.starved();
    case Verdict::saturated:
      return narrator.saturated();
    case Verdict::unknown:
      return narrator.unknown();
    case Verdict::healthy:
      break;
  }
  return evidence.missed_wake_up ? narrator.missed_wake_up() : narrator.healthy();
}

}  // namespace pintrace
