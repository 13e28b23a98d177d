#include "system/process/limits.hpp"

#include <fstream>
#include <optional>
#include <sstream>

#include "system/process/control_group.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

// Nothing if it says "max", or the group lacks the controller.
std::optional<std::uint64_t> number_in(const GroupFiles& group, std::string_view file) {
  std::uint64_t number = 0;
  return std::istringstream(group.read(file).or_if_absent("")) >> number ? std::optional(number)
                                                                         : std::nullopt;
}

std::optional<Limit> pids_limit_of(const GroupFiles& group) {
  const auto most = number_in(group, "pids.max");
  if (!most || number_in(group, "pids.current") < most) return std::nullopt;
  return Limit{LimitKind::pids, "pids.max", *most};
}

std::optional<Limit> memory_limit_of(const GroupFiles& group) {
  // Reclaim keeps the use a little under the limit.
  constexpr std::uint64_t kPartsOfSlack = 32;
  const auto if_full = [&](const char* setting, const char* use) -> std::optional<Limit> {
    const auto most = number_in(group, setting);
    if (!most || number_in(group, use) < *most - *most / kPartsOfSlack) return std::nullopt;
    return Limit{LimitKind::memory, setting, *most};
  };
  // In version 1, threads are stopped only where the OOM killer is off.
  if (keyed_number(group.read("memory.oom_control").or_if_absent(""), "under_oom") == 1) {
    const auto alone = if_full("memory.limit_in_bytes", "memory.usage_in_bytes");
    return alone ? alone : if_full("memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes");
  }
  const auto high = if_full("memory.high", "memory.current");
  return high ? high : if_full("memory.max", "memory.current");
}

Read<Limit> find_limit(Pid pid, std::string_view controller,
                       std::optional<Limit> (*limit_of)(const GroupFiles&)) try {
  for (const GroupFiles& group : find_groups_of_controller(pid, controller).or_if_absent({})) {
    if (auto limit = limit_of(group)) return *std::move(limit);
  }
  return Absent();
} catch (const ReadError&) {
  return Failed();
}

}  // namespace

// prlimit would need a further capability for another user's process.
Read<std::uint64_t> read_descriptor_limit(Pid pid) {
  constexpr std::string_view kLabel = "Max open files";
  std::ifstream limits(proc_path(pid, "limits"));
  for (std::string line; std::getline(limits, line);) {
    std::uint64_t soft = 0;
    if (line.starts_with(kLabel) && std::istringstream(line.substr(kLabel.size())) >> soft) return soft;
  }
  return Failed();
}

Read<Limit> read_reached_pids_limit(Pid pid) { return find_limit(pid, "pids", pids_limit_of); }

Read<Limit> read_reached_memory_limit(Pid pid) { return find_limit(pid, "memory", memory_limit_of); }

}  // namespace pintrace
