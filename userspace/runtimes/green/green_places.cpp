#include "runtimes/green/green_places.hpp"

#include <algorithm>

namespace pintrace::green {

void GreenPlaces::begin_census() {
  by_code_.clear();
  frames_ = 0;
}

bool GreenPlaces::add(const pintrace_thread& record, ThreadState& thread, Census& census) {
  constexpr std::size_t kMostFrames = 300'000;
  paged_.forget();
  const bool is_saved = (record.status & PINTRACE_UNMOUNTED) != 0 && record.saved.pc != 0;
  const bool wants_monitors = record.holds != nullptr && census.monitors.size() < Census::kMostNamed;
  if (!is_saved && !wants_monitors) return true;
  const NativeStack native = symbolizer_.unwind(
      space_, is_saved ? Registers{{record.saved.pc, record.saved.sp, record.saved.fp}} : Registers{},
      paged_);
  auto known = by_code_.find(native.code);
  if (known != by_code_.end() && !wants_monitors) {
    thread.place = known->second;
    return true;
  }
  // A stack that is like no other may be one that changed as it was read.
  const auto after = live_.require<pintrace_thread>(thread.handle);
  if (is_saved && (after.id != record.id || after.saved.sp != record.saved.sp ||
                   (after.status & PINTRACE_UNMOUNTED) == 0))
    return false;
  if (frames_ >= kMostFrames) {
    census.note_unchecked("the stacks of some threads, since too many differ");
    return true;
  }
  const NamedStack& named = symbolizer_.name(space_, native, &polish_frames);
  const std::vector<HeldMonitor> monitors = FramePlacer(native, named, space_, symbolizer_)
                                                .monitors(read_owned_monitors(paged_, record).newest_first);
  if (wants_monitors) census.monitors[thread.key] = monitors;
  if (known == by_code_.end()) {
    Place place{.stack = named.stack,
                .monitors = is_saved ? monitors : std::vector<HeldMonitor>(),
                .shapes = {},
                .api = {}};
    for (HeldMonitor& held : place.monitors) held.address = 0;
    frames_ += place.stack->frames.size();
    known = by_code_.emplace(native.code, static_cast<std::uint32_t>(census.places.size())).first;
    census.places.push_back(std::make_shared<const Place>(std::move(place)));
  }
  thread.place = known->second;
  return true;
}

}  // namespace pintrace::green
