#include "runtimes/green/records.hpp"

#include <unordered_set>

#include "bpf/records.h"

namespace pintrace::green {

std::optional<pintrace_carrier> read_carrier(const Memory& memory, Address address) {
  pintrace_carrier carrier{};
  const auto fixed_part =
      std::as_writable_bytes(std::span(&carrier, 1)).first(offsetof(pintrace_carrier, pin_reason));
  if (address == 0 || memory.read_some(address, fixed_part) != fixed_part.size()) return std::nullopt;
  return carrier;
}

std::vector<CarrierRecord> read_carriers(const Memory& memory, Address root) {
  constexpr std::size_t kMostCarriers = 16'384;
  std::vector<CarrierRecord> carriers;
  const auto start = memory.read<pintrace_root>(root);
  if (!start || start->magic != PINTRACE_MAGIC) return carriers;  // its data is not mapped yet
  std::unordered_set<Address> seen;
  for (Address address = address_of(start->carriers);
       seen.size() < kMostCarriers && seen.insert(address).second;) {
    const auto carrier = read_carrier(memory, address);
    if (!carrier) break;
    if (carrier->tid != 0) carriers.push_back({address, *carrier});
    address = address_of(carrier->next);
  }
  return carriers;
}

std::string read_name(const Memory& memory, const char* name) {
  if (name == nullptr) return {};
  auto text = memory.read_text(address_of(name));
  return text ? std::move(*text) : std::string(kUnreadable);
}

std::optional<ThreadName> read_thread_name(const Memory& memory, Address thread) {
  const auto record = memory.read<pintrace_thread>(thread);
  if (!record) return std::nullopt;
  return ThreadName{record->id, read_name(memory, record->name)};
}

Holds read_holds(const Memory& memory, const pintrace_thread& thread) {
  Holds holds;
  Address address = address_of(thread.holds);
  while (holds.newest_first.size() < MOST_HOLDS) {
    const auto hold = memory.read<pintrace_hold>(address);
    if (!hold) break;
    const auto monitor = memory.read<pintrace_resource>(address_of(hold->monitor));
    holds.newest_first.push_back({address_of(hold->monitor),
                                  monitor ? read_name(memory, monitor->name) : std::string(kUnreadable),
                                  address_of(hold->frame), address_of(hold->pc)});
    address = address_of(hold->next);
  }
  holds.truncated = address != 0;
  return holds;
}

}  // namespace pintrace::green
