#include "base/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Nanos length;
};

// Those that we print come first, from the longest down.
constexpr std::size_t kPrintedUnits = 6;
constexpr std::array kUnits = std::to_array<Unit>({
    {"h", 1h},     {"m", 1min},         {"s", 1s},        {"ms", 1ms},
    {"us", 1us},   {"ns", 1ns},         {"d", 24h},       {"day", 24h},
    {"hr", 1h},    {"hour", 1h},        {"min", 1min},    {"minute", 1min},
    {"sec", 1s},   {"second", 1s},      {"msec", 1ms},    {"millisecond", 1ms},
    {"usec", 1us}, {"\u00b5s", 1us},    {"\u03bcs", 1us}, {"microsecond", 1us},
    {"nsec", 1ns}, {"nanosecond", 1ns},
});
constexpr Nanos kLongest = 24h * 3650;
constexpr std::string_view kBlanks = " \t\r\n";

const Unit* find_unit(std::string_view name) {
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (unit != kUnits.end()) return unit;
  const bool plural = name.size() > 3 && name.ends_with('s');
  return plural ? find_unit(name.substr(0, name.size() - 1)) : nullptr;
}

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
}

}  // namespace

Nanos parse_duration(std::string_view text) {
  const auto refuse = [&](std::string_view cause) {
    return Error(fmt::format("'{}' {}; write it like 20ms, 1.5s or 2m", text, cause), ExitStatus::usage);
  };
  if (text.find(',') != std::string_view::npos)
    throw refuse("has a comma, which could mean a fraction or thousands");
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), [](unsigned char letter) { return std::tolower(letter); });

  std::string_view rest = lowered;
  long double total = 0;
  skip_blanks(rest);
  do {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    if (error != std::errc() || !std::isfinite(number)) throw refuse("is not a duration");
    if (std::signbit(number)) throw refuse("is negative");
    rest = {end, rest.end()};
    skip_blanks(rest);
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789. \t\r\n"));
    const Unit* unit = find_unit(name);
    if (name.empty() && (number != 0 || !rest.empty())) throw refuse("needs a unit");
    if (!name.empty() && unit == nullptr) throw refuse("has an unknown unit");
    if (unit != nullptr)
      total += static_cast<long double>(number) * static_cast<long double>(unit->length.count());
    rest.remove_prefix(name.size());
    skip_blanks(rest);
  } while (!rest.empty());
  if (total > static_cast<long double>(kLongest.count())) throw refuse("is longer than ten years");
  return Nanos(std::llround(total));
}

std::string format_duration(Nanos length) {
  const auto count = static_cast<double>(length.count());
  if (length < 1us) return fmt::format("{}ns", length.count());
  if (length < 999'500ns) return fmt::format("{:.0f}us", count / 1e3);
  if (length < 999'950us) return fmt::format("{:.1f}ms", count / 1e6);
  if (length < 59'995ms) return fmt::format("{:.2f}s", count / 1e9);
  const auto seconds = std::chrono::round<std::chrono::seconds>(length).count();
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string format_setting(Nanos length) {
  if (length == 0ns) return "0";
  const auto* unit = std::find_if(kUnits.begin(), kUnits.begin() + kPrintedUnits,
                                  [&](const Unit& candidate) { return length % candidate.length == 0ns; });
  return fmt::format("{}{}", length / unit->length, unit->name);
}

}  // namespace pintrace
