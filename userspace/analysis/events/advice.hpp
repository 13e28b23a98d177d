#pragma once

#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace {

// What to do about an event. It follows from the cause that was seen, and is empty where that is unknown.
std::string advice_on(const Event& event);

inline constexpr std::string_view kLockOrderAdvice =
    "These threads take the same locks in different orders: take them in one order everywhere.";

}  // namespace pintrace
