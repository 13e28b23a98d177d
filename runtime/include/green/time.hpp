#pragma once

#include <chrono>

namespace green {

using Clock = std::chrono::steady_clock;

// Any std::chrono duration. Negative ones become zero and huge ones "forever", instead of overflowing.
class Timeout {
 public:
  template <class Rep, class Period>
  constexpr Timeout(std::chrono::duration<Rep, Period> length) {
    if (std::chrono::duration<double>(length) >= kForever) {
      length_ = kForever;
    } else if (length > length.zero()) {
      length_ = std::chrono::ceil<std::chrono::nanoseconds>(length);
    }
  }
  [[nodiscard]] constexpr std::chrono::nanoseconds length() const { return length_; }

 private:
  static constexpr std::chrono::years kForever{100};
  std::chrono::nanoseconds length_{};
};

// When a wait gives up: a point in time, a duration from now, or by default never.
class Deadline {
 public:
  constexpr Deadline() = default;
  constexpr Deadline(Clock::time_point time) : time_(time) {}
  Deadline(Timeout timeout) : time_(Clock::now() + timeout.length()) {}
  template <class Rep, class Period>
  Deadline(std::chrono::duration<Rep, Period> length) : Deadline(Timeout(length)) {}

  [[nodiscard]] constexpr Clock::time_point time() const { return time_; }
  [[nodiscard]] constexpr bool is_never() const { return time_ == Clock::time_point::max(); }
  [[nodiscard]] bool has_passed() const { return !is_never() && time_ <= Clock::now(); }

 private:
  Clock::time_point time_ = Clock::time_point::max();
};

}  // namespace green
