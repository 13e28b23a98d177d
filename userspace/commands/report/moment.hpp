#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/events/event_filter.hpp"
#include "base/time.hpp"

namespace pintrace::report {

// The value of --since or --until.
class Moment {
 public:
  // Reads "2026-01-05 14:05:30.5", "14:05", either with a zone such as "Z" or "+02:00", "10m ago", or "90s",
  // which counts from a recording's start. Throws a usage error that names the cause.
  Moment(std::string_view text, WallTime now);

  // Whether it counts from a recording's start, and so also applies to a recording from another day.
  [[nodiscard]] bool is_relative() const { return kind_ == Kind::after_start; }
  [[nodiscard]] bool is_time_of_day() const { return kind_ == Kind::time_of_day; }
  // For a time of day, picks the day nearest to the recording. Throws a usage error if the recording covers
  // that time on two days.
  [[nodiscard]] WallTime in(const Period& recording) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  enum class Kind : std::uint8_t { after_start, time_of_day, absolute };

  void read_clock(const std::string& text);
  [[nodiscard]] WallTime on(std::chrono::sys_days day) const;

  std::string text_;
  Kind kind_ = Kind::absolute;
  Nanos offset_{};             // since the start, since midnight, or since 1970
  std::optional<Nanos> zone_;  // ahead of UTC; the local zone if there is none
};

}  // namespace pintrace::report
