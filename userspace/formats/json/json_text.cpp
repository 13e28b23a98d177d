#include "formats/json/json_text.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace pintrace {

void JsonText::value(std::string_view string) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> table{};
    for (unsigned char character = ' '; character <= '~'; ++character)
      table.at(character) = character != '"' && character != '\\';
    return table;
  }();
  if (std::ranges::all_of(string, [](unsigned char character) { return kIsPlain.at(character); }))
    return word(string);
  // JSON allows some characters that a terminal acts on, so a string with any is written in ASCII.
  const bool ascii_only = printable(string) != string;
  raw(nlohmann::json(string).dump(-1, ' ', ascii_only, nlohmann::json::error_handler_t::replace));
}

}  // namespace pintrace
