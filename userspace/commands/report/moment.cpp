#include "commands/report/moment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <vector>

#include "base/capped_sum.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::sys_days;

constexpr int kFirstYear = 1900;  // of std::tm

Error refusal(std::string_view text, std::string_view cause) {
  return Error(
      fmt::format("'{}' {}; write it like 14:05, '2026-01-05 14:05:30', '10m ago', or 90s for a time "
                  "since the recording's start",
                  text, cause),
      ExitStatus::usage);
}

// Moves past the text that fits the format, if any does.
bool take(const char*& rest, const char* format, std::tm& fields) {
  std::tm tried = fields;
  const char* end = strptime(rest, format, &tried);
  if (end == nullptr) return false;
  rest = end;
  fields = tried;
  return true;
}

Nanos take_fraction(const char*& rest) {
  Nanos fraction{};
  if (*rest != '.' && *rest != ',') return fraction;
  for (Nanos digit = 100ms; std::isdigit(static_cast<unsigned char>(*++rest)) != 0; digit /= 10)
    fraction += (*rest - '0') * digit;
  return fraction;
}

}  // namespace

Moment::Moment(std::string_view text, WallTime now) : text_(trimmed(text)) {
  std::string plain = text_;
  std::ranges::transform(plain, plain.begin(), [](unsigned char letter) { return std::toupper(letter); });
  constexpr std::string_view kAgo = "AGO";
  if (plain.find_first_of(":-/") != std::string::npos) {
    read_clock(plain);
  } else if (plain.ends_with(kAgo)) {
    offset_ = now.time_since_epoch() - parse_duration(text_.substr(0, text_.size() - kAgo.size()));
  } else if (plain.find_first_of("0123456789") == std::string::npos) {
    throw refusal(text_, "is not a time");
  } else {
    kind_ = Kind::after_start;
    offset_ = parse_duration(std::string_view(text_).substr(text_.starts_with('+') ? 1 : 0));
  }
}

void Moment::read_clock(const std::string& text) {
  using namespace std::chrono;
  std::tm fields{};
  const char* rest = text.c_str();
  const bool dated = take(rest, "%Y-%m-%d", fields);
  if (dated) take(rest, "T", fields);
  const bool timed = take(rest, " %H:%M", fields);
  if (timed && take(rest, ":%S", fields)) offset_ = take_fraction(rest);
  if (take(rest, " UTC", fields) || take(rest, " GMT", fields)) zone_ = 0s;
  if (take(rest, " %z", fields)) zone_ = seconds(fields.tm_gmtoff);
  if (*rest != '\0' || (!dated && !timed)) throw refusal(text_, "is not a time");
  offset_ += hours(fields.tm_hour) + minutes(fields.tm_min) + seconds(fields.tm_sec);
  if (!dated) {
    kind_ = Kind::time_of_day;
    return;
  }
  const year_month_day date = year(fields.tm_year + kFirstYear) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!date.ok() || date.year() < 1970y || date.year() > 2200y)
    throw refusal(text_, "has no date between 1970 and 2200");
  offset_ = on(date).time_since_epoch();
}

// Returns the moment on that day whose time of day is `offset_`.
WallTime Moment::on(sys_days day) const {
  if (zone_) return day + offset_ - *zone_;
  const std::time_t as_if_utc = std::chrono::system_clock::to_time_t(day + offset_);
  std::tm fields{};
  gmtime_r(&as_if_utc, &fields);
  fields.tm_isdst = -1;
  return std::chrono::system_clock::from_time_t(std::mktime(&fields)) + offset_ % 1s;
}

WallTime Moment::in(const Period& recording) const {
  if (kind_ != Kind::time_of_day) {
    Nanos since_1970 = kind_ == Kind::after_start ? recording.start.time_since_epoch() : 0ns;
    add_capped(since_1970, offset_);
    return WallTime(since_1970);
  }
  // A time zone is less than a day from UTC, so one more day on each side is enough.
  std::vector<WallTime> candidates;
  for (int day = -2; day <= 3; ++day) candidates.push_back(on(floor<days>(recording.start) + days(day)));
  const auto distance = [&](WallTime time) {
    return std::max({recording.start - time, time - recording.end, 0ns});
  };
  if (std::ranges::count(candidates, 0ns, distance) > 1) {
    throw Error(fmt::format("the recording has '{}' on more than one day; put the date in front, like "
                            "'2026-01-05 14:05'",
                            text_),
                ExitStatus::usage);
  }
  return std::ranges::min(candidates, {}, distance);
}

}  // namespace pintrace::report
