#pragma once

#include <string>
#include <string_view>

namespace pintrace {

// The first 4,096 bytes of a name or path from a file, where a string can be of any length.
std::string_view bounded_name(const char* text);

// A symbol as a person would name it: demangled, without return type, parameters or compiler suffixes.
std::string function_name(const char* symbol);

// The same for a name that is already demangled.
std::string without_signature(std::string_view demangled);

}  // namespace pintrace
