// A struct that is stored or printed lists its fields once, in a static function beside them:
//
//     static void fields(auto& self, auto visit) { visit({1, "count"}, self.count); }
//
// The recording, its schema and the JSON output all follow from that list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace pintrace {

// How a field appears in JSON. An optional without a value is left out, unless it is `or_null`.
enum class InJson : std::uint8_t { always, unless_empty, or_null, never };

struct FieldName {
  std::uint32_t number = 0;  // in recordings, so it is never changed or used again
  std::string_view name;
  InJson json = InJson::always;
};

template <class Type>
concept HasFields = requires(Type& value) { Type::fields(value, [](FieldName, auto&) {}); };

// An enum is stored and printed by name, so its order may change. Each has `names_of(Enum)`, in its order.
template <class Enum>
concept NamedEnum = requires { names_of(Enum()); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const std::span<const std::string_view> names = names_of(Enum());
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin())) : std::nullopt;
}

}  // namespace pintrace
