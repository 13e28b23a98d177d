#include "analysis/frames/pasted_frame.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr auto kNoPlace = std::string_view::npos;

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? trimmed(text.substr(prefix.size())) : text;
}

// "java.base/java.util.Map.get", "app//Shop.pay" and "loader/shop@1.0/Shop.pay", but not
// "Shop$$Lambda/0x7f.run".
std::string_view without_module(std::string_view name) {
  return name.substr(name.substr(0, name.find("/0x")).rfind('/') + 1);
}

// Reads "Shop.pay(Shop.java:7) ~[shop.jar:1.0]" and "Shop.pay(String, int) line: 7".
bool read_java_frame(std::string_view text, PastedFrame& frame) {
  const std::size_t open = text.find('(');
  const std::size_t close = text.find(')', open);
  const std::string_view name = text.substr(0, open);
  if (close == kNoPlace || name.find('.') == kNoPlace || name.find(' ') != kNoPlace) return false;
  const std::string_view place = text.substr(open + 1, close - open - 1);
  const std::string_view rest = trimmed(text.substr(close + 1));
  frame.name = without_module(name);
  if (place.find(':') != kNoPlace) frame.place = place;
  if (rest.starts_with("line:") || rest.starts_with(':')) {
    const std::string_view number = trimmed(rest.substr(rest.find(':') + 1));
    std::from_chars(number.begin(), number.end(), frame.line);
  }
  return true;
}

}  // namespace

PastedFrame::PastedFrame(std::string_view text) {
  text = without_prefix(without_prefix(trimmed(text), "> "), "at ");
  if (read_java_frame(text, *this)) return;
  // "load  app.cpp:22  <- holds Pool", "read  in libc.so.6", "Pool.take  in pool.jar (+3 inside)"
  text = trimmed(text.substr(0, std::min(text.find(" (+"), text.find("  <- "))));
  const std::size_t gap = text.find("  ");
  name = text.substr(0, gap);
  if (gap == kNoPlace) return;
  const std::string_view rest = trimmed(text.substr(gap));
  if (!rest.starts_with('(')) place = without_prefix(rest.substr(0, rest.find("  ")), "in ");
}

std::string with_plain_spaces(std::string_view text) {
  constexpr std::array<std::string_view, 6> kBlanks{"\t", "\u00a0", "\u2007", "\u2009", "\u202f", "\u3000"};
  constexpr std::array<std::string_view, 2> kInvisible{"\ufeff", "\u200b"};
  std::string plain;
  while (!text.empty()) {
    const auto starts = [&](std::string_view one) { return text.starts_with(one); };
    const auto* blank = std::ranges::find_if(kBlanks, starts);
    const auto* invisible = std::ranges::find_if(kInvisible, starts);
    if (invisible == kInvisible.end()) plain += blank != kBlanks.end() ? ' ' : text.front();
    text.remove_prefix(blank != kBlanks.end()          ? blank->size()
                       : invisible != kInvisible.end() ? invisible->size()
                                                       : 1);
  }
  return plain;
}

}  // namespace pintrace
