#pragma once

#include <map>

#include "runtimes/hotspot/threads/live_jvm.hpp"

namespace pintrace::hotspot {

// Names the owners of monitors that have unmounted, and so are on no OS thread that the kernel could copy
// them from. It searches the live JVM's virtual threads, and all its instances together take at most a tenth
// of their thread's time.
class OwnerNames {
 public:
  OwnerNames(Library library, const Memory& live) : library_(std::move(library)), live_(live) {}

  // `owner` is the word that the ObjectMonitor had for its owner. If that names nobody, the answer is the
  // present owner, so ask only about a wait that is still open.
  std::optional<ThreadName> find(Address monitor, std::uint64_t owner);
  // Without a search.
  [[nodiscard]] std::optional<ThreadName> remembered(std::uint64_t id) const;

 private:
  Library library_;
  const Memory& live_;
  std::map<std::uint64_t, std::string> names_;
};

}  // namespace pintrace::hotspot
