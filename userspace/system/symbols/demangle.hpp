#pragma once

#include <optional>
#include <string>

namespace pintrace {

// Demangles the name in a C++ symbol, without its own parameters. Returns nothing if it is malformed or too
// large: a symbol can refer back to its own parts, so a few hundred bytes can stand for gigabytes of text.
std::optional<std::string> demangle(const std::string& symbol);

}  // namespace pintrace
