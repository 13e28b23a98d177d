// What the advice of several runtimes has in common.
#pragma once

#include <string>
#include <string_view>

#include "analysis/frames/blame.hpp"

namespace pintrace {

// " NAME pins here too.", for another frame than the one that the advice is about, or else empty.
std::string mention_other_pinner(const Event& event, const Pinner& advised);

// Whether a frame that the blamed one has called has `part` in its name.
bool calls_into(const Event& event, std::string_view part);

// Whether the user's code has called the wait itself, and not through a library.
bool waits_in_own_code(const Event& event);

}  // namespace pintrace
