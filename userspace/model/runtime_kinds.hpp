// The runtimes and their schedulers. What shared code needs to know of each is in its descriptor.
#pragma once

#include <array>

#include "model/fields.hpp"

namespace pintrace {

// Recordings store these two as numbers, so a new one goes at the end.
enum class RuntimeKind : std::uint8_t { green, hotspot, python };
inline constexpr std::array<std::string_view, 3> kRuntimeNames{"green", "hotspot", "python"};
inline const auto& names_of(RuntimeKind /*any*/) { return kRuntimeNames; }

enum class SchedulerKind : std::uint8_t { green, virtual_threads, netty, asyncio };
inline constexpr std::array<std::string_view, 4> kSchedulerNames{"green", "virtual-threads", "netty",
                                                                 "asyncio"};
inline const auto& names_of(SchedulerKind /*any*/) { return kSchedulerNames; }

}  // namespace pintrace
