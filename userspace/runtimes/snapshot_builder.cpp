#include "runtimes/snapshot_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pintrace {

SnapshotBuilder::SnapshotBuilder(std::span<const Actor> sample, std::function<void()> refresh)
    : retrier_(std::move(refresh)) {
  std::ranges::transform(sample, std::back_inserter(snapshot_.sample), &Actor::key);
  std::ranges::sort(snapshot_.sample);
}

void SnapshotBuilder::note_unread(std::string_view what) {
  snapshot_.note_gap(fmt::format("{}, which could not be read", what));
}

// The larger list takes in the smaller, so that no large one exists twice.
void SnapshotBuilder::add(std::vector<Actor> actors) {
  if (actors.size() > snapshot_.actors.size()) std::swap(actors, snapshot_.actors);
  snapshot_.actors.insert(snapshot_.actors.end(), actors.begin(), actors.end());
}

Snapshot SnapshotBuilder::finish() && {
  if (is_cut_ || !has_room()) {
    snapshot_.note_gap(fmt::format("threads after the first {}, whose list is too long or damaged",
                                   snapshot_.actors.size()));
  }
  return std::move(snapshot_);
}

// An error's text ends in the next step, which is no part of a gap.
Snapshot unreadable_snapshot(const Error& why) {
  const std::string_view text = why.what();
  Snapshot snapshot;
  snapshot.note_gap(fmt::format("any thread, since {}", text.substr(0, text.find(';'))));
  return snapshot;
}

}  // namespace pintrace
