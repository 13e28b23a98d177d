#pragma once

#include <functional>

#include "runtimes/hotspot/vm.hpp"

namespace pintrace::hotspot {

// Reads the Java heap between two moves of the collector's. The JVM is never stopped, so a read that such a
// move overlaps may have followed a pointer to where something else is now, and has to be made again.
class SteadyReader {
 public:
  enum class Outcome { done, disturbed, failed };

  // `patience` is for how long, in all, it may wait for the collector and repeat what that disturbed.
  SteadyReader(const Vm& vm, const Memory& live, Nanos patience)
      : vm_(vm), live_(live), paged_(live), patience_(patience) {}

  // What the functions that are given to it must read.
  [[nodiscard]] const Memory& memory() const { return paged_; }
  [[nodiscard]] bool has_patience() const { return patience_ > Nanos::zero(); }
  // Differs once objects may have moved. As of the last attempt.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

  // Runs `read`, which may throw ReadError, once no collection has the threads stopped.
  Outcome attempt(const std::function<void()>& read);
  // Attempts it until it is done, or has failed too often, or the patience is used up.
  Outcome run(const std::function<void()>& read);

 private:
  // Absent during a pause.
  Read<std::uint64_t> read_epoch() const;
  void wait(Nanos time);

  const Vm& vm_;
  const Memory& live_;
  PagedMemory paged_;
  Nanos patience_;
  std::uint64_t epoch_ = 0;
};

// For a census: `what` went unchecked, and why.
std::string describe_gap(std::string_view what, SteadyReader::Outcome outcome);

}  // namespace pintrace::hotspot
