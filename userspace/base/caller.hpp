#pragma once

#include <sys/types.h>

#include <optional>

namespace pintrace {

struct SudoCaller {
  uid_t uid = 0;
  gid_t gid = 0;
};

// The user who ran us through sudo, if that is how we became root.
std::optional<SudoCaller> sudo_caller();

}  // namespace pintrace
