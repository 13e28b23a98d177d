// Lines for a terminal. Their text is printable, and widths are in its cells.
#pragma once

#include <string>
#include <vector>

#include "model/dump.hpp"

namespace pintrace::top {

enum class Tone : std::uint8_t { plain, faint, strong, good, warning, alarm, own_code };

struct Piece {
  std::string text;
  Tone tone = Tone::plain;
};

struct Line {
  std::vector<Piece> pieces;
  bool is_selected = false;
};
using Lines = std::vector<Line>;

inline Line line_with(std::string text, Tone tone = Tone::plain) { return {{{std::move(text), tone}}}; }

Tone tone_of(Verdict verdict);

// These need a UTF-8 locale.
int width_of(std::string_view text);
std::string_view start_of(std::string_view text, int width);
// Exactly that wide: padded, or with "~" for what is cut from its end.
std::string fit_start(std::string_view text, int width);
// At most that wide, with "~" for what is cut from its start.
std::string fit_end(std::string_view text, int width);
// Between words, where it can. Each line starts with `indent` spaces.
void add_wrapped(Lines& lines, std::string_view text, int width, Tone tone = Tone::plain, int indent = 0);

std::string plain_text(const Lines& lines);

}  // namespace pintrace::top
