// What the events of one site waited for, and which thread was responsible.
#pragma once

#include <array>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"

namespace pintrace {

// What a thread had to do with the wait.
enum class Role : std::uint8_t { none, owner, initializer, notifier, waker };
inline constexpr std::array<std::string_view, 5> kRoleNames{"", "holder", "initializer", "notifier", "waker"};
inline std::string_view name_of(Role value) { return kRoleNames.at(static_cast<std::size_t>(value)); }

// Threads, files and pipes whose names differ only in numbers count as one, with "*" for those numbers.
struct Blocker {
  std::string_view kind;  // "monitor", "lock", "class" or an ObjectKind; empty if only a thread is known
  std::string name;
  Role role = Role::none;
  std::string thread;
  std::chrono::nanoseconds total{};  // a lower bound; exact up to kMost different blockers
};

class BlockerTable {
 public:
  static constexpr std::size_t kMost = 8;

  void add(const Event& event);
  // The result includes every blocker that has more than an eighth of the time.
  [[nodiscard]] std::vector<Blocker> by_total() const;

 private:
  struct Entry {
    Blocker blocker;
    std::chrono::nanoseconds weight{};  // its own total, plus those of the entries that it replaced
  };

  std::vector<Entry> entries_;
};

}  // namespace pintrace
