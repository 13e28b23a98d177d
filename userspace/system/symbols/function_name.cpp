#include "system/symbols/function_name.hpp"

#include <cctype>
#include <cstring>

#include "system/symbols/demangle.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)";
constexpr std::string_view kOperator = "operator";

// The length of the bracketed group that the text starts with.
std::size_t group_length(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool arrow = at > 0 && text[at - 1] == '-';
    if (std::string_view("<({[").find(text[at]) != std::string_view::npos) ++depth;
    if (std::string_view(">)}]").find(text[at]) != std::string_view::npos && !arrow && --depth == 0)
      return at + 1;
  }
  return text.size();
}

// The length of a leading name such as "operator()", "operator<<" or "operator new[]"; 0 if there is none.
std::size_t operator_length(std::string_view text) {
  if (!text.starts_with(kOperator) || text.size() == kOperator.size()) return 0;
  const std::string_view rest = text.substr(kOperator.size());
  if (std::isalnum(static_cast<unsigned char>(rest.front())) != 0 || rest.front() == '_') return 0;
  return std::min(text.find('(', kOperator.size() + (rest.starts_with("()") ? 2 : 0)), text.size());
}

std::size_t qualifiers_length(std::string_view text) {
  for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
    if (text.starts_with(qualifier))
      return qualifier.size() + qualifiers_length(text.substr(qualifier.size()));
  }
  return 0;
}

}  // namespace

std::string without_signature(std::string_view demangled) {
  std::string name;
  std::string_view rest = demangled.substr(0, demangled.find(" [clone "));
  const auto keep = [&](std::size_t length) {
    name += rest.substr(0, length);
    rest.remove_prefix(length);
  };
  while (!rest.empty()) {
    const std::size_t operator_name = name.empty() || name.ends_with("::") ? operator_length(rest) : 0;
    if (operator_name > 0) {
      keep(operator_name);
    } else if (rest.starts_with(kAnonymous)) {
      keep(kAnonymous.size());
    } else if (rest.front() == '(' || rest.starts_with("[abi:")) {
      rest.remove_prefix(group_length(rest));
      rest.remove_prefix(qualifiers_length(rest));
    } else if (rest.front() == '<' || rest.front() == '{') {
      keep(group_length(rest));
    } else if (rest.front() == ' ') {
      name.clear();  // that was the return type
      rest.remove_prefix(1);
    } else {
      keep(1);
    }
  }
  return name.empty() ? std::string(demangled) : name;
}

std::string_view bounded_name(const char* text) {
  constexpr std::size_t kLongestName = 4096;
  return {text, strnlen(text, kLongestName)};
}

std::string function_name(const char* symbol) {
  // What follows a dot is the compiler's (".cold", ".isra.0"), and what follows an at sign is a version.
  const std::string_view whole = bounded_name(symbol);
  std::string bare(whole.substr(0, whole.find_first_of(".@", 1)));
  if (!bare.starts_with("_Z")) return bare;
  const auto demangled = demangle(bare);
  return demangled ? without_signature(*demangled) : bare;
}

}  // namespace pintrace
