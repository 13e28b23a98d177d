// What the events of one site waited for, and who kept it from them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"

namespace pintrace {

// Threads, files and pipes whose names differ only in numbers are one, with "*" for those numbers.
struct Blocker {
  std::string_view kind;  // "monitor", "lock", "class" or an ObjectKind; empty if only a thread is known
  std::string name;
  std::string_view role;  // "holder", "initializer", "notifier" or "waker"; empty if no thread is known
  std::string thread;
  std::chrono::nanoseconds total{};  // at least; exact while a site has had no more than kMost blockers
};

class BlockerTable {
 public:
  static constexpr std::size_t kMost = 8;

  void add(const Event& event);
  // Among them is every blocker with more than an eighth of the time.
  [[nodiscard]] std::vector<Blocker> by_total() const;

 private:
  struct Entry {
    Blocker blocker;
    std::chrono::nanoseconds standing{};  // its total, and that of those whose place it took
  };

  std::vector<Entry> entries_;
};

}  // namespace pintrace
