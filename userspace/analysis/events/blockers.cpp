#include "analysis/events/blockers.hpp"

#include <algorithm>

#include "base/capped_sum.hpp"

namespace pintrace {
namespace {

// The blocker of one event. Its names point into that event.
struct EventBlocker {
  std::string_view kind, name, thread;
  Role role = Role::none;
  bool numbers_vary = false;  // in `name`
};

EventBlocker event_blocker_in(const Event& event) {
  EventBlocker seen;
  const auto blame = [&](Role role, const std::optional<ThreadName>& thread) {
    if (!thread || seen.role != Role::none) return;
    seen.role = role;
    seen.thread = thread->name;
  };
  blame(Role::notifier, event.notifier);
  if (const auto& lock = event.monitor ? event.monitor : event.lock) {
    seen.kind = event.monitor ? "monitor" : "lock";
    seen.name = lock->class_name;
    blame(Role::owner, lock->owner);
    blame(Role::owner, event.previous_owner);
  } else if (!event.awaited_class.empty()) {
    seen.kind = "class";
    seen.name = event.awaited_class;
    blame(Role::initializer, event.initializer);
  } else if (event.waits_on) {
    seen.kind = name_of(event.waits_on->kind);
    seen.name = event.waits_on->name;
    seen.numbers_vary = event.waits_on->kind != ObjectKind::socket;  // different peers must stay apart
  }
  if (event.waker && seen.role == Role::none) {
    seen.role = Role::waker;
    seen.thread = event.waker->thread ? event.waker->thread->name : event.waker->os_thread.name;
  }
  return seen;
}

// Removes a number, or the "*" that stands for one, or else one character.
std::string_view take_part(std::string_view& text, bool& is_number) {
  std::size_t size = 0;
  while (size < text.size() && ((text[size] >= '0' && text[size] <= '9') || text[size] == '*')) ++size;
  is_number = size > 0;
  const std::string_view part = text.substr(0, std::max<std::size_t>(size, 1));
  text.remove_prefix(part.size());
  return part;
}

// Whether the two differ only in numbers. If so, `covered` says whether `known` has a "*" wherever they do.
bool alike(std::string_view known, std::string_view name, bool& covered) {
  if (known == name) return true;
  while (!known.empty() && !name.empty()) {
    bool known_number = false, number = false;
    const std::string_view known_part = take_part(known, known_number), part = take_part(name, number);
    if (known_number && number) {
      covered = covered && (known_part == "*" || known_part == part);
    } else if (known_part.front() != part.front()) {
      return false;
    }
  }
  return known.empty() && name.empty();
}

std::string covering(std::string_view known, std::string_view name) {
  std::string result;
  for (bool number = false; !known.empty();) {
    const std::string_view part = take_part(known, number);
    result += part == take_part(name, number) ? part : "*";
  }
  return result;
}

// Returns whether `seen` is the same blocker. If so, numbers that differ become "*" in the names of `known`.
bool absorb(Blocker& known, const EventBlocker& seen) {
  bool covered = true;
  const bool same = known.kind == seen.kind && known.role == seen.role &&
                    (seen.numbers_vary ? alike(known.name, seen.name, covered) : known.name == seen.name) &&
                    alike(known.thread, seen.thread, covered);
  if (same && !covered) {
    known.name = covering(known.name, seen.name);
    known.thread = covering(known.thread, seen.thread);
  }
  return same;
}

}  // namespace

// The Space-Saving algorithm: when the table is full, a new blocker replaces the lightest entry and inherits
// its weight.
void BlockerTable::add(const Event& event) {
  const EventBlocker seen = event_blocker_in(event);
  if (seen.kind.empty() && seen.role == Role::none) return;
  auto entry = entries_.begin();
  while (entry != entries_.end() && !absorb(entry->blocker, seen)) ++entry;
  if (entry == entries_.end()) {
    entry = entries_.size() < kMost ? entries_.emplace(entry)
                                    : std::ranges::min_element(entries_, {}, &Entry::weight);
    entry->blocker = {seen.kind, std::string(seen.name), seen.role, std::string(seen.thread)};
  }
  add_capped(entry->blocker.total, event.weight());
  add_capped(entry->weight, event.weight());
}

std::vector<Blocker> BlockerTable::by_total() const {
  std::vector<Blocker> blockers(entries_.size());
  std::ranges::transform(entries_, blockers.begin(), &Entry::blocker);
  std::ranges::stable_sort(blockers, std::greater<>(), &Blocker::total);
  return blockers;
}

}  // namespace pintrace
