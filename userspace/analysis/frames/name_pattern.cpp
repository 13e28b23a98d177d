#include "analysis/frames/name_pattern.hpp"

#include <algorithm>

#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

char lowered(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool in_word(char character) {
  const char letter = lowered(character);
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

bool splits_a_word(std::string_view name, std::size_t at) {
  return at > 0 && at < name.size() && in_word(name[at - 1]) && in_word(name[at]);
}

}  // namespace

NamePattern::NamePattern(std::string_view text) : text_(trimmed(text)) {}

// Each piece between stars takes the first place that suits it, which leaves the most room for the rest.
bool NamePattern::found_in(std::string_view name) const {
  if (text_.empty()) return false;
  std::size_t at = 0;
  for (std::size_t start = 0; start < text_.size();) {
    const std::size_t end = std::min(text_.find('*', start), text_.size());
    const std::string_view piece = std::string_view(text_).substr(start, end - start);
    const auto suits = [&] {
      return std::ranges::equal(name.substr(at, piece.size()), piece, {}, lowered, lowered) &&
             !(start == 0 && splits_a_word(name, at)) &&
             !(end == text_.size() && splits_a_word(name, at + piece.size()));
    };
    while (at + piece.size() <= name.size() && !suits()) ++at;
    at += piece.size();
    if (at > name.size()) return false;
    start = end + 1;
  }
  return true;
}

bool NamePattern::found_in(const Frame& frame) const {
  if (found_in(frame.function)) return true;
  if (const std::string shown = short_name(frame); shown != frame.function && found_in(shown)) return true;
  return !frame.file.empty() &&
         found_in(frame.line > 0 ? frame.file + ':' + std::to_string(frame.line) : frame.file);
}

bool NamePattern::found_in(const Stack& stack) const {
  return std::ranges::any_of(stack.frames, [&](const Frame& frame) { return found_in(frame); });
}

}  // namespace pintrace
