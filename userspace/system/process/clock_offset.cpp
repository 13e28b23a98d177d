#include "system/process/clock_offset.hpp"

#include <unistd.h>

#include <fstream>

#include "system/process/proc.hpp"

namespace pintrace {
namespace {

// From the host's clock.
std::optional<Nanos> monotonic_offset_in(const std::string& path) {
  std::ifstream file(path);
  std::string clock;
  std::int64_t seconds = 0, nanoseconds = 0;
  if (!(file >> clock >> seconds >> nanoseconds)) return std::nullopt;
  return std::chrono::seconds(seconds) + Nanos(nanoseconds);
}

}  // namespace

Read<Nanos> read_clock_offset(Pid pid) {
  const char* own_path = "/proc/self/timens_offsets";
  if (access(own_path, F_OK) != 0) return Nanos();  // the kernel has no such namespaces
  const auto ours = monotonic_offset_in(own_path);
  const auto theirs = monotonic_offset_in(proc_path(pid, "timens_offsets"));
  if (!ours || !theirs) return Failed();
  return *theirs - *ours;
}

}  // namespace pintrace
