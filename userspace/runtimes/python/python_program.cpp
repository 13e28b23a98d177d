#include "runtimes/python/python_program.hpp"

#include "base/text.hpp"

namespace pintrace::python {

std::string program_in(std::span<const std::string> command) {
  constexpr std::size_t kLongest = 255;
  for (std::size_t index = 1; index < command.size(); ++index) {
    const std::string_view word = command[index];
    if (!word.starts_with('-')) return std::string(cut_text(base_name(word), kLongest));
    if (word == "--check-hash-based-pycs") ++index;
    // Letters may be joined, up to one that takes a value.
    const std::size_t taker = word.starts_with("--") ? std::string::npos : word.find_first_of("cmWX");
    if (word == "-" || (taker != std::string::npos && word[taker] == 'c')) break;
    if (taker == std::string::npos) continue;
    std::string_view value = word.substr(taker + 1);
    if (value.empty() && ++index < command.size()) value = command[index];
    if (word[taker] == 'm') return std::string(cut_text(value, kLongest));
  }
  return {};
}

}  // namespace pintrace::python
