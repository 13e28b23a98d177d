#include "formats/top/screen.hpp"

#include <cwchar>

namespace pintrace::top {
namespace {

// Takes the first character off the text, and returns its width.
int take_character(std::string_view& text) {
  wchar_t character = 0;
  std::mbstate_t state{};
  const std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
  text.remove_prefix(bytes > 0 && bytes <= text.size() ? bytes : 1);
  const int cells = wcwidth(character);
  return cells >= 0 ? cells : 1;
}

}  // namespace

Tone tone_of(Verdict verdict) {
  return is_problem(verdict) ? Tone::alarm : verdict == Verdict::healthy ? Tone::good : Tone::warning;
}

int width_of(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string_view start_of(std::string_view text, int width) {
  std::size_t bytes = 0;
  for (std::string_view rest = text; !rest.empty() && (width -= take_character(rest)) >= 0;)
    bytes = text.size() - rest.size();
  return text.substr(0, bytes);
}

std::string fit_start(std::string_view text, int width) {
  std::string fitted =
      width_of(text) > width ? std::string(start_of(text, width - 1)) + '~' : std::string(text);
  return fitted.append(static_cast<std::size_t>(std::max(width - width_of(fitted), 0)), ' ');
}

std::string fit_end(std::string_view text, int width) {
  int left = width_of(text);
  if (left <= width) return std::string(text);
  while (!text.empty() && left >= width) left -= take_character(text);
  return std::string("~").append(text);
}

void add_wrapped(Lines& lines, std::string_view text, int width, Tone tone, int indent) {
  while (!text.empty()) {
    std::string_view part = start_of(text, std::max(width - indent, 2));
    const std::size_t space = text.substr(0, part.size() + 1).rfind(' ');
    if (part.size() < text.size() && space != std::string::npos && space > 0) part = text.substr(0, space);
    lines.push_back(line_with(std::string(static_cast<std::size_t>(indent), ' ').append(part), tone));
    text.remove_prefix(std::min(text.find_first_not_of(' ', part.size()), text.size()));
  }
}

std::string plain_text(const Lines& lines) {
  std::string text;
  for (const Line& line : lines) {
    for (const Piece& piece : line.pieces) text += piece.text;
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace pintrace::top
