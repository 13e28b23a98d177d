#include "runtimes/hotspot/vm/steady_reader.hpp"

#include <fmt/core.h>

#include "bpf/abi/records.h"

namespace pintrace::hotspot {

using namespace std::chrono_literals;

// A pause raises its flag before it counts itself, so the count is read first. ZGC starts to move objects by
// changing which pointers are stale. Shenandoah gives no such sign, so there each object's class must do.
Read<std::uint64_t> SteadyReader::read_epoch() const {
  const auto collections = live_.read<std::uint32_t>(vm_.layout.collections);
  const auto in_pause = live_.read<std::uint8_t>(vm_.layout.in_pause);
  const auto stale_bits = live_.read<std::uint64_t>(vm_.layout.zgc.stale_bits);
  if (!collections || !in_pause || stale_bits.has_failed()) return Failed();
  if (*in_pause != 0) return Absent();
  return mix(*collections, stale_bits ? *stale_bits << 32U | *stale_bits >> 32U : 0);
}

std::size_t SteadyReader::read_some(Address address, std::span<std::byte> into) const {
  constexpr std::uint64_t kReadsPerCheck = 16'384;
  if (++reads_ % kReadsPerCheck == 0 && (read_epoch() != epoch_ || monotonic_now() > deadline_))
    is_cut_short_ = true;
  return is_cut_short_ ? 0 : paged_.read_some(address, into);
}

void SteadyReader::spend_waiting(Nanos time) {
  const Nanos start = monotonic_now();
  live_.wait(time);
  patience_ -= std::max(time, monotonic_now() - start);
}

SteadyReader::Outcome SteadyReader::attempt(const std::function<void()>& read) {
  Read<std::uint64_t> before = read_epoch();
  // Beside a busy collector we wait for a CPU at any point, so all of the loop's time counts.
  for (Nanos since = monotonic_now(); before.is_absent() && has_patience();) {
    constexpr Nanos kStep = 200us;
    live_.wait(kStep);
    before = read_epoch();
    const Nanos waited = monotonic_now() - since;
    since += waited;
    paused_ += waited;
    patience_ -= std::max(waited, kStep);
  }
  if (!before) return before.is_absent() ? Outcome::disturbed : Outcome::failed;
  epoch_ = *before;
  paged_.forget();
  is_cut_short_ = false;
  const Nanos start = monotonic_now();
  const bool was_read = try_read([&] {
                          read();
                          return true;
                        }) == true;
  const Read<std::uint64_t> after = read_epoch();
  if (after.has_failed()) return Outcome::failed;
  if (after == *before) return was_read && !is_cut_short_ ? Outcome::done : Outcome::failed;
  patience_ -= std::max<Nanos>(monotonic_now() - start, 200us);
  return Outcome::disturbed;
}

// Threads that start and end can make a read fail, and so can a collector that works while they run.
SteadyReader::Outcome SteadyReader::run(const std::function<void()>& read) {
  const int most_failures = vm_.layout.forwarding != JVM_NO_FORWARDING ? 8 : 4;
  for (int failures = 0;;) {
    const Outcome outcome = attempt(read);
    if (outcome == Outcome::done || !has_patience()) return outcome;
    if (outcome == Outcome::disturbed) continue;
    if (++failures == most_failures) return outcome;
    spend_waiting(250us * (1 << failures));
  }
}

std::string describe_gap(std::string_view what, SteadyReader::Outcome outcome) {
  return fmt::format("{}, {}", what,
                     outcome == SteadyReader::Outcome::disturbed ? "since the collector was in the way"
                                                                 : "which could not be read");
}

}  // namespace pintrace::hotspot
