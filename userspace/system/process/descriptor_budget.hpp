// Traced processes need descriptors for as long as they run. They may not have the last ones that our limit
// allows, which are reserved for brief uses: scanning tasks, reading /proc, answering a client.
#pragma once

#include "base/fd.hpp"

namespace pintrace {

class OutOfDescriptors : public Error {
 public:
  OutOfDescriptors()
      : Error("pintrace has run out of file descriptors; raise the limit on open files (ulimit -n)") {}
};

// Whether a descriptor lies outside the reserve.
bool may_keep(const Fd& fd);
// Whether the next descriptor would.
bool has_descriptor_to_keep();
// Whether there is any left, in the reserve or outside it.
bool has_free_descriptor();

}  // namespace pintrace
