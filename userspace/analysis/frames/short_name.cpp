#include "analysis/frames/short_name.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kLongestName = 60;

std::string without_template_arguments(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char character : name) {
    if (character == '<' && depth++ == 0) result += "<...";
    if (character == '>' && depth > 0) --depth;
    if (depth == 0) result += character;
  }
  return depth == 0 ? result : std::string(name);
}

}  // namespace

std::string short_name(const Frame& frame) {
  std::string name = frame.function;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;)
    name.erase(at, kAnonymous.size());
  return name.size() > kLongestName && name.find("::") != std::string::npos ? without_template_arguments(name)
                                                                            : name;
}

}  // namespace pintrace
