// The numbers in which the events of one shape differ. One list serves both writing and reading.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace::recording {

enum class Column : std::uint8_t { regular, noisy };

// All arithmetic on a row is unsigned, so that it wraps.
template <std::integral Number>
std::uint64_t bits_of(Number number) {
  return static_cast<std::uint64_t>(number);
}
inline std::uint64_t bits_of(std::chrono::nanoseconds time) { return bits_of(time.count()); }
inline std::uint64_t bits_of(std::chrono::system_clock::time_point time) {
  return bits_of(time.time_since_epoch());
}

template <std::integral Number>
void set_bits(Number& number, std::uint64_t bits) {
  number = static_cast<Number>(bits);
}
// Limited to 146 years, so that a time and a duration from any file can be added.
inline void set_bits(std::chrono::nanoseconds& time, std::uint64_t bits) {
  constexpr std::int64_t kLongest = INT64_MAX / 2;
  time = std::chrono::nanoseconds(std::clamp(static_cast<std::int64_t>(bits), -kLongest, kLongest));
}
inline void set_bits(std::chrono::system_clock::time_point& time, std::uint64_t bits) {
  std::chrono::nanoseconds since_epoch{};
  set_bits(since_epoch, bits);
  time = std::chrono::system_clock::time_point(since_epoch);
}

// Where the number in a name ends: "worker-17", "pipe:[4711]".
inline std::size_t end_of_number(std::string_view name) {
  return name.size() - (name.ends_with(']') ? 1 : 0);
}

// Returns the number at the end of a name, or nothing. It has no leading zero, and fits 64 bits.
inline std::string_view number_in(std::string_view name) {
  constexpr std::size_t kMostDigits = 18;
  const std::string_view front = name.substr(0, end_of_number(name));
  std::size_t start =
      std::max(front.find_last_not_of("0123456789") + 1, front.size() - std::min(front.size(), kMostDigits));
  while (start + 1 < front.size() && front[start] == '0') ++start;
  // "a]7" is not split, because a reader would put the number back inside the bracket.
  return front.substr(0, start).ends_with(']') ? "" : front.substr(start);
}

inline std::string stem_of(std::string name) {
  const std::size_t digits = number_in(name).size();
  name.erase(end_of_number(name) - digits, digits);
  return name;
}

// Of the chunk's previous event.
struct Previous {
  std::uint64_t id = 0;
  std::uint64_t sample_id = 0;
  std::uint64_t end = 0;
};

// `row.number(column, field, base)` stands for the field less the base, and `row.name(column, field)` for the
// number at the end of a name. The order is that of recording.proto.
template <class AnyEvent, class Row>
void visit_times(AnyEvent& event, Previous& previous, Row& row) {
  using enum Column;
  std::uint64_t& previous_id = event.sample ? previous.sample_id : previous.id;
  row.number(regular, event.id, previous_id);
  previous_id = event.id;
  row.number(noisy, event.duration, 0);
  const std::uint64_t duration = bits_of(event.duration);
  row.number(noisy, event.start, previous.end - duration);
  row.number(regular, event.time, bits_of(event.start));
  previous.end = bits_of(event.start) + duration;
  if (auto& split = event.split) {
    row.number(noisy, split->on_cpu, 0);
    row.number(noisy, split->runqueue, 0);
    row.number(regular, split->sleep, duration - bits_of(split->on_cpu) - bits_of(split->runqueue));
  }
  if (auto& kernel = event.kernel_time) {
    row.number(noisy, kernel->on_cpu, 0);
    row.number(noisy, kernel->fault_wait, 0);
  }
  if (auto& pressure = event.pressure) {
    row.number(regular, pressure->carriers, 0);
    row.number(noisy, pressure->held, 0);
    if (pressure->runnable) row.number(noisy, *pressure->runnable, 0);
    row.number(noisy, pressure->all_held, 0);
    row.number(noisy, pressure->all_held_before, 0);
  }
  if (auto& sample = event.sample) {
    row.number(noisy, sample->weight, 0);
    row.number(noisy, sample->harm, 0);
  }
  if (event.sleeps) row.number(noisy, *event.sleeps, 0);
}

template <class AnyEvent, class Row>
void visit_row(AnyEvent& event, Previous& previous, Row& row) {
  using enum Column;
  const auto visit_os_thread = [&](auto& thread) {
    row.number(noisy, thread.tid, 0);
    row.name(noisy, thread.name);
  };
  const auto visit_thread = [&](auto& thread) {
    row.number(regular, thread.id, 0);
    row.name(regular, thread.name);
  };
  visit_times(event, previous, row);
  visit_os_thread(event.os_thread);
  if (event.waker) visit_os_thread(event.waker->os_thread);
  visit_thread(event.thread);
  for (auto* thread : {&event.initializer, &event.previous_owner, &event.notifier}) {
    if (*thread) visit_thread(**thread);
  }
  if (event.waker && event.waker->thread) visit_thread(*event.waker->thread);
  for (auto* lock : {&event.monitor, &event.lock}) {
    if (!*lock) continue;
    row.number(regular, (*lock)->address, 0);
    if ((*lock)->owner) visit_thread(*(*lock)->owner);
  }
  if (event.timeout) row.number(regular, *event.timeout, 0);
  if (auto& object = event.waits_on) {
    row.name(regular, object->name);
    if (object->fd) row.number(regular, *object->fd, 0);
  }
  for (auto& held : event.held_monitors) row.number(regular, held.address, 0);
}

}  // namespace pintrace::recording
