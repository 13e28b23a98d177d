#pragma once

#include <functional>

#include "runtimes/hotspot/vm/vm.hpp"

namespace pintrace::hotspot {

// For how long a SteadyReader may go on.
struct Patience {
  Nanos for_collector{};  // in all, waiting for it and repeating what it has disturbed
  Nanos overall{};        // after this every read fails, whatever the heap claims to have
};

// Reads the Java heap between two moves of the collector's. The JVM is never stopped, so a read that such a
// move overlaps may have followed a pointer to where something else is now, and has to be made again.
class SteadyReader : private Memory {
 public:
  enum class Outcome { done, disturbed, failed };

  SteadyReader(const Vm& vm, const Memory& live, Patience patience)
      : vm_(vm),
        live_(live),
        paged_(live),
        patience_(patience.for_collector),
        deadline_(monotonic_now() + patience.overall) {}

  // What the functions that are given to it must read. It fails soon after an attempt has been disturbed.
  [[nodiscard]] const Memory& memory() const { return *this; }
  [[nodiscard]] const Memory& live() const { return live_; }
  // Drops the pages that this attempt has read so far.
  void refresh() { paged_.forget(); }
  [[nodiscard]] bool has_patience() const { return patience_ > Nanos::zero() && monotonic_now() < deadline_; }
  // Differs once objects may have moved. As of the last attempt.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

  // For how long it has waited for pauses to end.
  [[nodiscard]] Nanos paused() const { return paused_; }
  void renew(Patience patience) {
    patience_ = patience.for_collector;
    deadline_ = monotonic_now() + patience.overall;
  }

  // Runs `read`, which may throw ReadError, once no collection has the threads stopped.
  Outcome attempt(const std::function<void()>& read);
  // Attempts it until it is done, or has failed too often, or the patience is used up.
  Outcome run(const std::function<void()>& read);

 private:
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  // Absent during a pause.
  Read<std::uint64_t> read_epoch() const;
  void spend_waiting(Nanos time);

  const Vm& vm_;
  const Memory& live_;
  PagedMemory paged_;
  Nanos patience_;
  Nanos deadline_;
  Nanos paused_{};
  std::uint64_t epoch_ = 0;
  mutable std::uint64_t reads_ = 0;
  mutable bool is_cut_short_ = false;
};

// For a snapshot: `what` went unchecked, and why.
std::string describe_gap(std::string_view what, SteadyReader::Outcome outcome);

}  // namespace pintrace::hotspot
