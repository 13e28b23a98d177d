// How every runtime fills a snapshot: one way to retry a read, and one set of limits.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/read.hpp"
#include "base/time.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

struct Try {
  bool is_first = true;
  bool is_last = false;  // it should then keep what it has, even if that is not whole
};

// The process goes on as it is read, so a read may fail only because a wait has just ended.
class Retrier {
 public:
  // `refresh` drops whatever has been cached of the process's memory.
  explicit Retrier(std::function<void()> refresh) : refresh_(std::move(refresh)) {}

  // Runs `read` until it no longer throws ReadError, and returns whether it got that far. Once many reads
  // have failed, or a minute has passed, the memory counts as damaged, and every further one fails at once.
  template <class ReadOnce>
  bool run(ReadOnce read) {
    for (int tries = 1; tries <= kMostTries && failures_ < kMostFailures; ++tries) {
      if (try_read([&] { return read(Try{tries == 1, tries == kMostTries}), true; })) return true;
      if (monotonic_now() > deadline_) failures_ = kMostFailures;
      refresh_();
    }
    ++failures_;
    return false;
  }

  [[nodiscard]] bool has_failed() const { return failures_ > 0; }

 private:
  static constexpr int kMostTries = 8;
  static constexpr std::size_t kMostFailures = 100;

  std::function<void()> refresh_;
  std::size_t failures_ = 0;
  Nanos deadline_ = monotonic_now() + std::chrono::minutes(1);
};

class SnapshotBuilder {
 public:
  // Further actors are not read, and the snapshot says so.
  static constexpr std::size_t kMostActors = 2'000'000;
  // Names and exact monitors are slow to read, so only so many actors get them.
  static constexpr std::size_t kMostDetailed = 2048;

  // `sample` has the actors that are to be read, or none for all.
  explicit SnapshotBuilder(std::span<const Actor> sample, std::function<void()> refresh = [] {});

  // For the parts that have no limit here.
  Snapshot& snapshot() { return snapshot_; }

  // As Retrier::run. If it fails, the snapshot says that `what` could not be read.
  template <class ReadOnce>
  bool read(std::string_view what, ReadOnce read_once) {
    if (retrier_.run(read_once)) return true;
    note_unread(what);
    return false;
  }
  void note_unread(std::string_view what);
  // For a list of actors that a reader has stopped following.
  void note_cut_list() { is_cut_ = true; }

  [[nodiscard]] bool has_room() const { return snapshot_.actors.size() < kMostActors; }
  // `pending` have been read, and not added yet.
  [[nodiscard]] bool wants_name(std::size_t pending = 0) const {
    return snapshot_.names.size() + pending < kMostDetailed;
  }
  [[nodiscard]] bool wants_monitors(std::size_t pending = 0) const {
    return snapshot_.monitors.size() + pending < kMostDetailed;
  }
  void add(const Actor& actor) { snapshot_.actors.push_back(actor); }
  void add(std::vector<Actor> actors);

  Snapshot finish() &&;

 private:
  Snapshot snapshot_;
  Retrier retrier_;
  bool is_cut_ = false;
};

// For a reader that could not even begin.
Snapshot unreadable_snapshot(const Error& why);

}  // namespace pintrace
