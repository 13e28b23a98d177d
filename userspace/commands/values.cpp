#include "commands/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <sstream>

#include "base/text.hpp"

namespace pintrace {
namespace {

Error usage_error(const std::string& message) { return Error(message, ExitStatus::usage); }

std::vector<std::string_view> words_of(std::string_view list) {
  constexpr std::string_view kSeparators = ", \t\r\n";
  std::vector<std::string_view> words;
  for (std::size_t start = 0;
       (start = list.find_first_not_of(kSeparators, start)) != std::string_view::npos;) {
    words.push_back(list.substr(start, list.find_first_of(kSeparators, start) - start));
    start += words.back().size();
  }
  return words;
}

std::string normalized(std::string_view name) {
  std::string result;
  for (const char character : name) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isspace(byte) == 0) result += character == '-' ? '_' : static_cast<char>(std::tolower(byte));
  }
  return result;
}

// Takes "m", "MB", "MiB", "Mi" as Kubernetes writes it, and the whole word. All are powers of 1024.
std::optional<double> bytes_in_unit(std::string_view text) {
  using Names = std::array<std::string_view, 6>;
  constexpr auto kUnits = std::to_array<Names>({{"", "b", "byte"},
                                                {"k", "kb", "ki", "kib", "kilobyte", "kibibyte"},
                                                {"m", "mb", "mi", "mib", "megabyte", "mebibyte"},
                                                {"g", "gb", "gi", "gib", "gigabyte", "gibibyte"},
                                                {"t", "tb", "ti", "tib", "terabyte", "tebibyte"}});
  constexpr double kKibibyte = 1024;
  std::string name = normalized(text);
  if (name.ends_with("bytes")) name.pop_back();
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const Names& names) { return std::ranges::count(names, name) != 0; });
  if (unit == kUnits.end()) return std::nullopt;
  return std::pow(kKibibyte, static_cast<double>(unit - kUnits.begin()));
}

// Negative unless the text is a size.
double bytes_in(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::optional<double> unit = bytes_in_unit({end, text.end()});
  return error == std::errc() && unit ? number * *unit : -1;
}

template <class Value>
std::vector<Value> without_repeats(std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

std::vector<Pid> parse_pids(std::string_view list) {
  std::vector<Pid> pids;
  for (const std::string_view word : words_of(list)) {
    int pid = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), pid);
    if (error != std::errc() || end != word.end() || pid <= 0) {
      throw usage_error(fmt::format("'{}' is not a process id; find one with pgrep NAME", word));
    }
    pids.push_back(static_cast<Pid>(pid));
  }
  if (pids.empty()) throw usage_error("the list of process ids is empty; is the process running?");
  return without_repeats(std::move(pids));
}

std::vector<EventType> parse_events(std::string_view list) {
  std::vector<EventType> events;
  for (const std::string_view word : words_of(list))
    events.push_back(choose<EventType>(word, kEventTypeNames));
  if (events.empty())
    throw usage_error(fmt::format("the list is empty; choose from {}", fmt::join(kEventTypeNames, ", ")));
  return without_repeats(std::move(events));
}

std::vector<std::string> values_in(std::string list, std::string_view separators) {
  std::ranges::replace_if(
      list, [&](char character) { return separators.find(character) != std::string_view::npos; }, '\n');
  std::vector<std::string> values;
  std::istringstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") != std::string::npos) values.push_back(line);
  }
  if (values.empty()) throw Error("the value is empty; give one, or leave the flag out", ExitStatus::usage);
  return values;
}

Format parse_format(std::string_view name) { return choose<Format>(name, kFormatNames); }

std::size_t index_of_name(std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, normalized(name), normalized);
  if (found == names.end())
    throw usage_error(fmt::format("'{}' is not one of {}", name, fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

std::uint64_t count_of_at_least(std::uint64_t least, std::string_view text) {
  const std::string_view digits = trimmed(text);
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error == std::errc() && end == digits.end() && count >= least) return count;
  throw usage_error(fmt::format("'{}' is not a count of {} or more; write it like 20", text, least));
}

Nanos duration_of_at_least(Nanos shortest, std::string_view text) {
  const Nanos duration = parse_duration(text);
  if (duration >= shortest) return duration;
  throw usage_error(fmt::format("'{}' is too short; give at least {}", text, format_setting(shortest)));
}

std::uint64_t parse_size(std::string_view text, std::string_view least, std::string_view most) {
  const double size = bytes_in(text);
  if (size >= bytes_in(least) && size <= bytes_in(most)) return static_cast<std::uint64_t>(size);
  throw usage_error(
      fmt::format("'{}' is not a size between {} and {}; write it like 16MiB", text, least, most));
}

bool is_unit(std::string_view word) {
  if (word.empty() || word.find_first_of("0123456789.") != std::string_view::npos) return false;
  try {
    return bytes_in_unit(word) || parse_duration(fmt::format("1{}", word)) > Nanos();
  } catch (const Error&) {
    return false;
  }
}

std::size_t parse_buffer_size(std::string_view text) {
  return std::bit_ceil(parse_size(text, "4KiB", "1GiB"));
}

}  // namespace pintrace
