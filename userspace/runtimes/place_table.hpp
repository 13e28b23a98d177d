#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <variant>

#include "model/snapshot.hpp"

namespace pintrace {

// Keeps each distinct stack once, so that a million threads cost little more than their addresses. Number 0
// is the unknown stack. `Extra` is what the runtime wants to remember of each.
template <class Extra = std::monostate>
class PlaceTable {
 public:
  struct Entry {
    std::shared_ptr<const Place> place;  // it may be null until give_to()
    Extra extra{};
  };

  PlaceTable() { entries_.push_back({std::make_shared<const Place>()}); }

  // `hash` is the runtime's own, of whatever decides a stack.
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash) const {
    const auto known = numbers_.find(hash);
    return known != numbers_.end() ? std::optional(known->second) : std::nullopt;
  }
  [[nodiscard]] bool has_room() const { return frames_ < kMostFrames; }
  // Returns its number, or 0 if there is no room.
  std::uint32_t add(std::uint64_t hash, std::size_t frames, Entry entry) {
    if (!has_room()) return 0;
    frames_ += frames + 1;
    entries_.push_back(std::move(entry));
    return numbers_[hash] = static_cast<std::uint32_t>(entries_.size() - 1);
  }
  Entry& operator[](std::uint32_t number) { return entries_[number]; }
  const Entry& operator[](std::uint32_t number) const { return entries_[number]; }

  // For a table that serves several snapshots: call it before each, to leave most of the room to that one.
  void make_room() {
    if (frames_ >= kMostFrames / 8) *this = {};
  }

  // The snapshot gets the places of its actors.
  void give_to(Snapshot& snapshot) const {
    snapshot.places.assign(entries_.size(), entries_.front().place);
    for (const Actor& actor : snapshot.actors) {
      if (snapshot.places[actor.place] != entries_[actor.place].place)
        snapshot.places[actor.place] = entries_[actor.place].place;
    }
    if (!has_room()) snapshot.note_gap("the stacks of some threads, since too many differ");
  }

 private:
  static constexpr std::size_t kMostFrames = 300'000;

  std::deque<Entry> entries_;
  std::unordered_map<std::uint64_t, std::uint32_t> numbers_;
  std::size_t frames_ = 0;
};

}  // namespace pintrace
