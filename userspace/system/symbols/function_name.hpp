#pragma once

#include <string>
#include <string_view>

namespace pintrace {

// A symbol as a person would name it: demangled, without return type, parameters or compiler suffixes.
std::string function_name(const char* symbol);

// The same for a name that is already demangled.
std::string without_signature(std::string_view demangled);

}  // namespace pintrace
