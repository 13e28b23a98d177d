#include "runtimes/hotspot/hotspot_runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "runtimes/hotspot/hotspot_decoder.hpp"

namespace pintrace::hotspot {

bool is_jvm(Pid pid) {
  // The launcher loads the JVM a moment after it starts, and a mapping's name may end in " (deleted)".
  return std::ranges::any_of(read_executable_maps(pid).value_or(std::vector<MapEntry>()),
                             [](const MapEntry& entry) {
                               return base_name(entry.path).starts_with("libjvm.so") ||
                                      base_name(entry.path).starts_with("libjli.so");
                             });
}

Attachment HotspotRuntime::attach(Pid pid, const AddressSpace& /*space*/, const Mapping& mapping) {
  const MappedFile& file = *mapping.file;
  if (base_name(file.path) != "libjvm.so") return {};
  const auto [entry, added] = symbols_.try_emplace(file.id);
  if (added) entry->second = find_table_symbols(file);
  const NameTable& symbols = entry->second;
  if (symbols.empty())
    throw Error(fmt::format("{} is not HotSpot; run the service on HotSpot 21 or 25", file.path));

  const LiveMemory live(pid);
  const std::pair key(pid, mapping.bias);
  if (!starting_ || starting_->first != key) {
    VmTables tables(PagedMemory(live), symbols, mapping.bias);
    // The library's constructors fill in the tables, and have finished by the time that there is a heap.
    const auto heap = tables.find("Universe::_collectedHeap");
    if (!heap || live.value<Address>(*heap) == 0) return {.decoder = nullptr, .starting = true};
    starting_.emplace(key, std::move(tables));
  }
  if (!has_started(starting_->second, live)) return {.decoder = nullptr, .starting = true};
  auto vm =
      std::make_shared<const Vm>(std::exchange(starting_, std::nullopt).value().second, PagedMemory(live));
  auto decoder = std::make_shared<HotspotDecoder>(pid, std::move(vm), std::make_shared<LiveMemory>(pid));
  kernel_.watch_jvm(open_process(pid), decoder->vm().layout);
  const bool late = decoder->vm().has_used_virtual_threads(live);
  for (const auto& [carrier, wait] : decoder->find_carriers()) kernel_.offer_carrier(carrier, wait);
  kernel_.adopt_offered();
  return {.decoder = decoder, .late = late};
}

}  // namespace pintrace::hotspot
