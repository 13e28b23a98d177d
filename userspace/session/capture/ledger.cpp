#include "session/capture/ledger.hpp"

#include <algorithm>

namespace pintrace {
namespace {

// An event leaves the board only once its end is in a ring, whereas a scan passes over one between two
// sleeps.
bool is_posted(const capture_header& header, std::span<const board_entry> board) {
  if (header.board_place == 0 || header.board_place > board.size()) return false;
  return std::ranges::count(board[header.board_place - 1].since_ns, header.start_ns) != 0;
}

}  // namespace

const Capture* Ledger::find_open(const capture_header& header) const {
  const auto found = open_.find(key_of(header));
  return found != open_.end() ? &found->second.capture : nullptr;
}

bool Ledger::is_announced(const capture_header& header) const {
  const auto found = open_.find(key_of(header));
  return found != open_.end() && found->second.is_announced;
}

void Ledger::note_open(const Capture& capture, bool announces) {
  Entry& entry = open_[key_of(capture.header)];
  if (entry.id == 0) entry.id = ++last_id_;
  entry.capture = capture;
  entry.is_announced |= announces;
}

std::uint64_t Ledger::id_for(const Capture& capture) {
  const auto found = open_.find(key_of(capture.header));
  if (found == open_.end()) return ++last_id_;
  const std::uint64_t id = found->second.id;
  if (!capture.has(CAPTURE_ONGOING) || capture.has(CAPTURE_LAST)) open_.erase(found);
  return id;
}

std::vector<Capture> Ledger::reconcile(std::span<const Capture> open, std::span<const board_entry> board,
                                       Nanos released) {
  for (auto& [key, entry] : open_) {
    if (!is_posted(entry.capture.header, board)) entry.gone_at = std::min(entry.gone_at, monotonic_now());
  }
  for (const auto& [header, memory] : open) {
    const auto found = open_.find(key_of(header));
    if (found == open_.end()) continue;
    found->second.gone_at = Nanos::max();
    found->second.capture.update_times(header);
  }
  return abandon(released);
}

std::vector<Capture> Ledger::abandon_all() { return abandon(Nanos::max()); }

// The entries stay until id_for() sees these ends.
std::vector<Capture> Ledger::abandon(Nanos gone_by) {
  std::vector<Capture> ends;
  for (auto& [key, entry] : open_) {
    if (entry.gone_at > gone_by) continue;
    ends.push_back(entry.capture);
    std::uint16_t& flags = ends.back().header.flags;
    flags = static_cast<std::uint16_t>((flags & ~(CAPTURE_ONGOING | CAPTURE_ALSO_MONITOR_EVENT)) |
                                       CAPTURE_LOWER_BOUND);
    ++lost_ends_;
  }
  return ends;
}

}  // namespace pintrace
