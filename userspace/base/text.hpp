#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace pintrace {

// The text with \xNN or \uNNNN in place of anything that a terminal would act on, or that is not UTF-8.
std::string printable(std::string_view text);

// At most `bytes` of the text, cut between characters.
std::string_view cut_text(std::string_view text, std::size_t bytes);

// Without the white space around it.
std::string_view trimmed(std::string_view text);

// Whether the first word of a name in camelCase or snake_case is one of these.
bool starts_with_word(std::string_view name, std::initializer_list<std::string_view> words);

std::string_view base_name(std::string_view path);

// "1 pin", "2 pins".
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace pintrace
