#pragma once

#include <string>

#include "model/event.hpp"

namespace pintrace {

// What to do about an event: its decoder's advice, or else what helps against its cause.
std::string advice_on(const Event& event);

}  // namespace pintrace
