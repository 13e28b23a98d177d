#include "analysis/allow_list.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostAnswers = 4096;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr auto kNowhere = std::string_view::npos;

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

// A "#" inside a word, as in "{lambda#1}", does not start a comment.
std::string without_comment(std::string_view text) {
  std::string line = ' ' + std::string(without_prefix(text, kByteOrderMark));
  std::ranges::replace(line, '\t', ' ');
  return std::string(trimmed(std::string_view(line).substr(0, line.find(" #"))));
}

// Splits "> load  app.cpp:22  <- holds Pool", "read  in libc.so.6" and "at java.base/Pool.take(Pool.java:7)".
std::pair<std::string_view, std::string_view> name_and_place(std::string_view line) {
  line = without_prefix(without_prefix(line, "> "), "at ");
  if (const std::size_t open = line.find('('); open != kNowhere && line.ends_with(')')) {
    const std::string_view name = line.substr(0, open);
    const std::string_view place = line.substr(open + 1, line.size() - open - 2);
    if (name.find('.') != kNowhere && name.find(' ') == kNowhere)
      return {name.substr(name.rfind('/') + 1), place.find(':') != kNowhere ? place : ""};
  }
  const std::size_t gap = line.find("  ");
  if (gap == kNowhere) return {line, ""};
  const std::string_view place = line.substr(line.find_first_not_of(' ', gap));
  return {line.substr(0, gap), without_prefix(place.substr(0, place.find("  ")), "in ")};
}

// A long name is printed with "<...>" for its template arguments.
NamePattern pattern_for(std::string_view name) {
  std::string text(name);
  for (std::size_t at = 0; (at = text.find("<...>", at)) != kNowhere; ++at) text.replace(at + 1, 3, "***");
  return NamePattern(text);
}

}  // namespace

bool AllowList::Entry::matches(const Frame& frame) const {
  return name.found_in(frame) &&
         (place.text().empty() || place.found_in(frame) || place.found_in(frame.module));
}

void AllowList::add_lines(std::string_view text) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string line = without_comment(text.substr(start, end - start));
    const auto [name, place] = name_and_place(line);
    if (!line.empty()) entries_.push_back({line, pattern_for(name), NamePattern(place)});
    start = end + 1;
  }
  answers_.clear();
}

bool AllowList::allows(const std::shared_ptr<const Stack>& stack) {
  if (const auto known = answers_.find(stack); known != answers_.end()) return known->second;
  bool allowed = false;
  for (Entry& entry : entries_) {
    if (std::ranges::any_of(stack->frames, [&](const Frame& frame) { return entry.matches(frame); }))
      allowed = entry.used = true;
  }
  if (answers_.size() == kMostAnswers) answers_.clear();
  answers_.emplace(stack, allowed);
  return allowed;
}

std::vector<std::string> AllowList::unused() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (!entry.used) lines.push_back(entry.line);
  }
  return lines;
}

}  // namespace pintrace
