#include "runtimes/green/records.hpp"

#include <unordered_set>

#include <algorithm>
#include "bpf/runtimes/green_copy.h"

namespace pintrace::green {

Read<pintrace_carrier> read_carrier(const Memory& memory, Address address) {
  if (address == 0) return Absent();
  pintrace_carrier carrier{};
  const auto fixed_part = std::as_writable_bytes(std::span(&carrier, 1)).first(CARRIER_FIXED_PART);
  if (memory.read_some(address, fixed_part) != fixed_part.size()) return Failed();
  return carrier;
}

Read<pintrace_wait> read_wait_record(const Memory& memory, Address address) {
  if (address == 0) return Absent();
  pintrace_wait wait{};
  const auto bytes = std::as_writable_bytes(std::span(&wait, 1));
  const std::size_t size = memory.read_some(address, bytes);
  if (size < WAIT_FIXED_PART) return Failed();
  if (size < sizeof wait) std::ranges::fill(bytes.subspan(WAIT_FIXED_PART), std::byte{});
  return wait;
}

Read<std::vector<CarrierRecord>> read_carriers(const Memory& memory, std::span<const Address> roots) {
  constexpr std::size_t kMostCarriers = 16'384;
  std::vector<CarrierRecord> carriers;
  std::unordered_set<Address> seen;
  for (const Address root : roots) {
    const auto start = memory.read<pintrace_root>(root);
    if (!start || start->magic != PINTRACE_MAGIC) return Failed();
    // A list that leads back into itself has shown all its carriers by then.
    for (Address address = address_of(start->carriers); address != 0 && seen.insert(address).second;) {
      const auto carrier = read_carrier(memory, address);
      if (!carrier || seen.size() > kMostCarriers) return Failed();
      if (carrier->tid != 0) carriers.push_back({address, *carrier});
      address = address_of(carrier->next);
    }
  }
  return carriers;
}

std::string read_name(const Memory& memory, const char* name) {
  return name != nullptr ? memory.read_text(address_of(name)).value_or(std::string(kUnreadable)) : "";
}

std::optional<ThreadName> read_thread_name(const Memory& memory, Address thread) {
  const auto record = memory.read<pintrace_thread>(thread);
  if (!record) return std::nullopt;
  return ThreadName{record->id, read_name(memory, record->name)};
}

OwnedMonitors read_owned_monitors(const Memory& memory, const pintrace_thread& thread) {
  OwnedMonitors owned;
  Address address = address_of(thread.holds);
  while (owned.newest_first.size() < MOST_OWNED_MONITORS) {
    const auto entry = memory.read<pintrace_hold>(address);
    if (!entry) break;
    const auto monitor = memory.read<pintrace_resource>(address_of(entry->monitor));
    owned.newest_first.push_back({address_of(entry->monitor),
                                  monitor ? read_name(memory, monitor->name) : std::string(kUnreadable),
                                  address_of(entry->frame), address_of(entry->pc),
                                  monitor && (monitor->owner & PINTRACE_OWNER_AWAITED) != 0});
    address = address_of(entry->next);
  }
  owned.truncated = address != 0;
  return owned;
}

std::vector<OpenScope> read_scopes(const Memory& memory, const pintrace_thread& thread) {
  constexpr std::size_t kMostScopes = 64;
  std::vector<OpenScope> scopes;
  Address address = address_of(thread.scopes);
  while (scopes.size() < kMostScopes) {
    const auto scope = memory.read<pintrace_scope>(address);
    if (!scope) break;
    const PinKind kind = scope->cause == PINTRACE_CAUSE_NATIVE_FRAME       ? PinKind::native_frame
                         : scope->cause == PINTRACE_CAUSE_CRITICAL_SECTION ? PinKind::critical_section
                                                                           : PinKind::declared;
    scopes.push_back({kind, address, address_of(scope->pc)});
    address = address_of(scope->next);
  }
  return scopes;
}

}  // namespace pintrace::green
