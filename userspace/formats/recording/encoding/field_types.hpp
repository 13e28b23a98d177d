// The kinds of type that a stored field can have. See model/fields.hpp.
#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/place.hpp"

namespace pintrace::recording {

template <class Type>
concept OptionalField = std::same_as<Type, std::optional<typename Type::value_type>>;

template <class Type>
concept MapField = requires { typename Type::mapped_type; };

// A list of events is one Block, which stores what they have in common once.
template <class Type>
concept ListField = requires(Type list) { list.emplace_back(); } && !std::same_as<Type, std::vector<Event>>;

template <class Type>
concept TimeField =
    std::same_as<Type, std::chrono::nanoseconds> || std::same_as<Type, std::chrono::system_clock::time_point>;

// These are stored once in a dump, and referred to by their numbers.
using SharedStack = std::shared_ptr<const Stack>;
using SharedPlace = std::shared_ptr<const Place>;

// The fields of the outermost message.
enum StoredDumpField : std::uint32_t { kStoredStacks = 1, kStoredPlaces, kStoredEvidence, kStoredWords };

}  // namespace pintrace::recording
