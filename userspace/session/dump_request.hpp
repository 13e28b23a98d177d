#pragma once

#include "analysis/occupancy.hpp"
#include "analysis/own_code.hpp"
#include "session/surroundings.hpp"

namespace pintrace {

// A process, and what the kernel has seen of its carriers.
struct DumpRequest {
  Pid pid = 0;
  std::optional<Pid> namespace_pid;
  std::string name;
  RuntimeKind runtime = RuntimeKind::green;
  Nanos threshold{};
  Nanos busy_threshold{};
  std::map<Pid, std::uint64_t> held;  // the pool of each carrier that an event past its threshold holds
  std::vector<std::string> not_checked;
  Nanos time{};
  std::map<std::uint64_t, Occupancy> occupancy{};  // of each pool, up to then
  std::shared_ptr<Surroundings> surroundings{};    // null if there is only the process's memory
  OwnCode own{};
  bool follows_stall = true;
  bool is_stalled = false;  // holds have the carriers, however briefly so far
  bool is_brief = false;    // the kernel has watched only for this dump
  bool names_all_waiters = true;
};

}  // namespace pintrace
