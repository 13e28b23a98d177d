#include "formats/json/json_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace pintrace {

void JsonText::value(std::string_view string) {
  const auto is_plain = [](char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\';
  };
  if (std::ranges::all_of(string, is_plain)) return word(string);
  // JSON allows some characters that a terminal acts on, so a string with any is written in ASCII.
  const bool ascii_only = printable(string) != string;
  raw(nlohmann::json(string).dump(-1, ' ', ascii_only, nlohmann::json::error_handler_t::replace));
}

}  // namespace pintrace
