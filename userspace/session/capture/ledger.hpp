#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "system/kernel/capture.hpp"

namespace pintrace {

// Gives each event one id, however often it is reported, and knows which events are still owed their end.
class Ledger {
 public:
  [[nodiscard]] std::uint64_t events() const { return last_id_; }
  // Of events that have been reported. The kernel counts each as a lost event, which it is not.
  [[nodiscard]] std::uint64_t lost_ends() const { return lost_ends_; }

  // The last copy of an event that is still open, or null.
  [[nodiscard]] const Capture* find_open(const capture_header& header) const;
  // Whether it has been reported as ongoing.
  [[nodiscard]] bool is_announced(const capture_header& header) const;
  void note_open(const Capture& capture, bool announces = true);
  // For a report that is about to be written.
  std::uint64_t id_for(const Capture& capture);

  // Takes the events that a scan has just found open, and the time before which all ends have been reported.
  // Returns an end for each event that has vanished without its own.
  std::vector<Capture> reconcile(std::span<const Capture> open, std::span<const board_entry> board,
                                 Nanos released);
  // The same, when no more ends can come.
  std::vector<Capture> abandon_all();

 private:
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Entry {
    std::uint64_t id = 0;
    Capture capture;
    Nanos gone_at = Nanos::max();  // its end, if there is one, came before this
    bool is_announced = false;
  };

  static Key key_of(const capture_header& header) { return {header.tid, header.start_ns}; }
  std::vector<Capture> abandon(Nanos gone_by);

  std::uint64_t last_id_ = 0;
  std::uint64_t lost_ends_ = 0;
  std::map<Key, Entry> open_;
};

}  // namespace pintrace
