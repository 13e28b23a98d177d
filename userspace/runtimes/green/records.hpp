// Reads the records of pintrace/probes.h. They come from an untrusted process, so every walk is bounded.
#pragma once

#include <pintrace/probes.h>

#include <optional>
#include <vector>

#include "model/event.hpp"
#include "system/process/memory.hpp"

namespace pintrace::green {

// The records' pointers are addresses in the other process.
inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

struct CarrierRecord {
  Address address = 0;
  pintrace_carrier fields{};  // without pin_reason
};

struct OwnedMonitor {
  Address monitor = 0;
  std::string class_name;
  Address frame = 0;
  Address pc = 0;
  bool awaited = false;
};

struct OpenScope {
  PinKind kind = PinKind::declared;
  Address frame = 0;
  Address pc = 0;
};

struct OwnedMonitors {
  std::vector<OwnedMonitor> newest_first;
  bool truncated = false;
};

Read<pintrace_carrier> read_carrier(const Memory& memory, Address address);
// Without its purpose, unless the memory has that: a capture does not.
Read<pintrace_wait> read_wait_record(const Memory& memory, Address address);
// The carriers in use, given the root record of each library.
Read<std::vector<CarrierRecord>> read_carriers(const Memory& memory, std::span<const Address> roots);

// A null name is empty; one that cannot be read says so.
std::string read_name(const Memory& memory, const char* name);
std::optional<ThreadName> read_thread_name(const Memory& memory, Address thread);
OwnedMonitors read_owned_monitors(const Memory& memory, const pintrace_thread& thread);
std::vector<OpenScope> read_scopes(const Memory& memory, const pintrace_thread& thread);

}  // namespace pintrace::green
