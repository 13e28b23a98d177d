#include "analysis/gate/allow_list.hpp"

#include <algorithm>

#include "analysis/frames/blame.hpp"
#include "analysis/frames/pasted_frame.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kPinnedBy = "pinned-by:";
constexpr auto kNowhere = std::string_view::npos;

// A "#" inside a word, as in "{lambda#1}", does not start a comment.
std::string without_comment(std::string_view text) {
  const std::string line = ' ' + with_plain_spaces(text);
  return std::string(trimmed(std::string_view(line).substr(0, line.find(" #"))));
}

bool has_pinned_by(std::string_view line) {
  return std::ranges::equal(line.substr(0, kPinnedBy.size()), kPinnedBy, [](char typed, char wanted) {
    return std::tolower(static_cast<unsigned char>(typed)) == wanted ||
           (wanted == '-' && (typed == '_' || typed == ' '));
  });
}

// A long name is printed with "<...>" for its template arguments.
NamePattern pattern_for(std::string_view name) {
  std::string text(name);
  for (std::size_t at = 0; (at = text.find("<...>", at)) != kNowhere; ++at) text.replace(at + 1, 3, "***");
  return NamePattern(text);
}

}  // namespace

bool AllowList::Entry::matches(const Frame& frame) const {
  return (name.found_in(frame) || (only_what_pins && name.found_in(frame.module))) &&
         (line_number <= 0 || frame.line == line_number) &&
         (place.text().empty() || place.found_in(frame) || place.found_in(frame.module));
}

void AllowList::add_lines(std::string_view text) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string line = without_comment(text.substr(start, end - start));
    const bool only_what_pins = has_pinned_by(line);
    const PastedFrame pasted(std::string_view(line).substr(only_what_pins ? kPinnedBy.size() : 0));
    if (!line.empty())
      entries_.push_back(
          {line, only_what_pins, pattern_for(pasted.name), NamePattern(pasted.place), pasted.line});
    start = end + 1;
  }
  has_plain_match_ = {};
}

// What keeps the carrier in any other event is the code that waits or computes.
bool AllowList::allows_pinners(const Event& event) {
  const Stack& stack = *event.stack;
  std::vector<Pinner> pinners = pinners_of(event);
  if (event.causes.empty() && !stack.frames.empty()) pinners.push_back({.depth = waiting_frame(stack)});
  bool allows_all = !pinners.empty();
  for (const Pinner& pinner : pinners) {
    // The runtime's code pins on behalf of the library that has called it.
    const std::size_t caller = waiting_frame(stack, pinner.depth);
    const bool is_for_library = stack.frames[caller].origin == FrameOrigin::library;
    bool allowed = false;
    for (Entry& entry : entries_) {
      if (entry.only_what_pins && (entry.matches(stack.frames[pinner.depth]) ||
                                   (is_for_library && entry.matches(stack.frames[caller]))))
        allowed = entry.used = true;
    }
    allows_all &= allowed;
  }
  return allows_all;
}

// A pin is also the user's own if the runtime pins in a call of theirs, as in ConcurrentHashMap.compute.
bool AllowList::names_own_pins(const Event& event) const {
  const Stack& stack = *event.stack;
  std::vector<Pinner> pinners = pinners_of(event);
  // If it is unknown what pins, that may be the user's code.
  if (pinners.empty() && event.type == EventType::pinned)
    pinners.push_back({.depth = own_frame_from(stack).value_or(0)});
  return std::ranges::all_of(pinners, [&](const Pinner& pinner) {
    const Frame& caller = stack.frames[waiting_frame(stack, pinner.depth)];
    return caller.origin != FrameOrigin::own || std::ranges::any_of(entries_, [&](const Entry& entry) {
             return entry.matches(stack.frames[pinner.depth]) || entry.matches(caller);
           });
  });
}

bool AllowList::has_plain_match(const std::shared_ptr<const Stack>& stack) {
  return has_plain_match_.get(stack, [&](const Stack& unseen) {
    bool found = false;
    for (Entry& entry : entries_) {
      const auto matches = [&](const Frame& frame) { return entry.matches(frame); };
      if (!entry.only_what_pins && std::ranges::any_of(unseen.frames, matches)) found = entry.used = true;
    }
    return found;
  });
}

bool AllowList::allows(const Event& event) {
  if (is_empty()) return false;
  const bool is_named = has_plain_match(event.stack);
  return allows_pinners(event) || (is_named && names_own_pins(event));
}

void AllowList::apply(Snapshot& snapshot) {
  for (std::shared_ptr<const Place>& place : snapshot.places) {
    if (is_empty() || !has_plain_match(place->stack)) continue;
    Place allowed = *place;
    allowed.is_allowed = true;
    place = std::make_shared<const Place>(std::move(allowed));
  }
}

std::vector<std::string> AllowList::unused() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (!entry.used) lines.push_back(entry.line);
  }
  return lines;
}

}  // namespace pintrace
