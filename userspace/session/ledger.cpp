#include "session/ledger.hpp"

namespace pintrace {

const Capture* Ledger::find_open(const capture_header& header) const {
  const auto found = open_.find(key_of(header));
  return found != open_.end() ? &found->second.capture : nullptr;
}

void Ledger::note_open(const Capture& capture) {
  Entry& entry = open_[key_of(capture.header)];
  if (entry.id == 0) entry.id = ++last_id_;
  entry.capture = capture;
}

std::uint64_t Ledger::id_for(const Capture& capture) {
  const auto found = open_.find(key_of(capture.header));
  if (found == open_.end()) return ++last_id_;
  const std::uint64_t id = found->second.id;
  if (!capture.has(CAPTURE_ONGOING) || capture.has(CAPTURE_LAST)) open_.erase(found);
  return id;
}

std::vector<Capture> Ledger::reconcile(std::span<const Capture> open) {
  for (auto& [key, entry] : open_) ++entry.times_missing;
  for (const auto& [header, memory] : open) {
    const auto found = open_.find(key_of(header));
    if (found == open_.end()) continue;
    found->second.times_missing = 0;
    found->second.capture.update_times(header);
  }
  // An end that was on its way at one look has long arrived by the fourth.
  return abandon(4);
}

std::vector<Capture> Ledger::abandon_all() { return abandon(0); }

// The entries stay until id_for() sees these ends.
std::vector<Capture> Ledger::abandon(int times_missing) {
  std::vector<Capture> ends;
  for (auto& [key, entry] : open_) {
    if (entry.times_missing < times_missing) continue;
    ends.push_back(entry.capture);
    std::uint16_t& flags = ends.back().header.flags;
    flags = static_cast<std::uint16_t>((flags & ~(CAPTURE_ONGOING | CAPTURE_TWIN)) | CAPTURE_LOWER_BOUND);
    ++lost_ends_;
  }
  return ends;
}

}  // namespace pintrace
