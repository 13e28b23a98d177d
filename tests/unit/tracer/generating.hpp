#pragma once

#include <rapidcheck.h>

namespace pintrace {

// For a property that RapidCheck runs.
inline int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }

}  // namespace pintrace
