#include "runtimes/green/green_places.hpp"
#include "bpf/abi/records.h"

#include <algorithm>

namespace pintrace::green {

bool GreenPlaces::add(const pintrace_thread& record, Actor& thread, SnapshotBuilder& builder) {
  paged_.forget();
  const bool is_saved = (record.status & PINTRACE_UNMOUNTED) != 0 && record.saved.pc != 0;
  const bool wants_monitors = record.holds != nullptr && builder.wants_monitors();
  if (!is_saved && !wants_monitors) return true;
  const NativeStack native = symbolizer_.unwind(
      space_, is_saved ? Registers{{record.saved.pc, record.saved.sp, record.saved.fp}} : Registers{},
      paged_);
  std::uint64_t hash = 0;
  for (const Address code : native.code) hash = mix(hash, code);
  const std::optional<std::uint32_t> known = table_.find(hash);
  if (known && !wants_monitors) {
    thread.place = *known;
    return true;
  }
  // A stack that is like no other may be one that changed as it was read.
  const auto after = live_.require<pintrace_thread>(thread.handle);
  if (is_saved && (after.id != record.id || after.saved.sp != record.saved.sp ||
                   (after.status & PINTRACE_UNMOUNTED) == 0))
    return false;
  if (!table_.has_room()) return true;
  const NamedStack& named = symbolizer_.name(space_, native, &polish_frames);
  const std::vector<HeldMonitor> monitors = FramePlacer(native, named, space_, symbolizer_)
                                                .monitors(read_owned_monitors(paged_, record).newest_first);
  if (wants_monitors) builder.snapshot().monitors[thread.key] = monitors;
  Place place{.stack = named.stack,
              .monitors = is_saved ? monitors : std::vector<HeldMonitor>(),
              .shapes = {},
              .api = {}};
  for (HeldMonitor& held : place.monitors) held.address = 0;
  thread.place =
      known ? *known
            : table_.add(hash, named.stack->frames.size(), {std::make_shared<const Place>(std::move(place))});
  return true;
}

}  // namespace pintrace::green
