#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "base/fd.hpp"
#include "system/kernel/capture.hpp"

namespace pintrace {

// One BPF ring buffer for each CPU. libbpf's reader is not used, because it goes on for as long as a producer
// keeps up, which would starve the other CPUs' rings, and cannot say that a record is still being written.
class Rings {
 public:
  Rings(int cpus, std::size_t size);

  // Puts the rings into the map in which the programs look them up.
  void install(int map) const;
  // Each signals an edge when its ring is filling up.
  [[nodiscard]] std::vector<int> fds() const;
  // Takes what was sent before the call. Returns false if some of that is stuck behind an unfinished record.
  bool drain(const std::function<void(Capture)>& take);

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* pages) const;
  };
  using Pages = std::unique_ptr<void, Unmap>;
  struct Ring {
    Fd fd;
    Pages consumer;
    Pages producer;  // its position, and from the next page the data, twice over so that no record wraps
  };

  static Pages map(const Fd& ring, std::size_t offset, std::size_t size, int protection);

  std::size_t size_;
  std::vector<Ring> rings_;
};

}  // namespace pintrace
