// The user's word on which waits are normal.
#pragma once

#include <optional>

#include "analysis/gate/allow_list.hpp"
#include "base/time.hpp"

namespace pintrace {

struct Patience {
  std::optional<Nanos> stuck_after;  // otherwise the evidence keeps its own
  AllowList allowed;
};

}  // namespace pintrace
