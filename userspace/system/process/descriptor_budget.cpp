#include "system/process/descriptor_budget.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

namespace pintrace {
namespace {

Fd next_descriptor() { return Fd(open("/", O_PATH | O_CLOEXEC)); }

}  // namespace

// The kernel gives out the lowest free number, so the reserve is the highest numbers.
bool may_keep(const Fd& fd) {
  constexpr rlim_t kLargestReserve = 128;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserve = std::min(limit.rlim_cur / 4, kLargestReserve);
  return std::cmp_less(fd.get(), limit.rlim_cur - reserve);
}

bool has_descriptor_to_keep() {
  const Fd next = next_descriptor();
  return next && may_keep(next);
}

bool has_free_descriptor() { return static_cast<bool>(next_descriptor()); }

}  // namespace pintrace
