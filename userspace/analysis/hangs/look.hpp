#pragma once

#include <set>

#include "analysis/hangs/purpose.hpp"
#include "base/time.hpp"

namespace pintrace {

// The threads of one census that wait for the same thing at the same place.
struct Cluster {
  std::uint64_t site = 0;  // stands for the program's frames, in any census
  Purpose purpose;
  std::uint32_t place = 0;
  std::uint64_t resource = 0;          // if all wait on the same
  std::vector<std::uint32_t> members;  // the oldest first
  bool moving = false;
  bool behind_carrier = false;  // what it waits for waits for a carrier
};

// One census, sorted.
struct Look {
  // Beyond this, later looks read only a sample of the threads.
  static constexpr std::size_t kMostWatched = 8192;

  // Each thread of `apart` gets a cluster of its own if it has no stack. `first` is the look that this is to
  // be compared with, or null.
  Look(Nanos its_time, Census its_census, const Look* first = nullptr, const std::set<ThreadKey>& apart = {});

  [[nodiscard]] bool is_large() const { return census.threads.size() > kMostWatched; }
  [[nodiscard]] const Cluster& cluster_of(std::size_t thread) const {
    return clusters[cluster_numbers[thread]];
  }
  [[nodiscard]] const Stack& stack_of(const Cluster& cluster) const {
    return *census.places[cluster.place]->stack;
  }
  [[nodiscard]] const ResourceState* resource_of(const ThreadState& thread) const;
  [[nodiscard]] const Descriptor* descriptor_of(const ThreadState& thread) const;
  // Among those that are watched.
  [[nodiscard]] std::optional<std::uint32_t> find(ThreadKey key) const;
  // The threads that a later look must have; none for all.
  [[nodiscard]] std::vector<ThreadState> sample() const;

  Nanos time;
  Census census;
  bool is_sample = false;
  std::vector<Cluster> clusters;
  std::vector<std::uint32_t> cluster_numbers;  // of each thread
  std::unordered_map<ThreadKey, std::uint32_t> watched;
};

}  // namespace pintrace
