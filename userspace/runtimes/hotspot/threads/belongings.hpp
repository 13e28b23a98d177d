// What threads have at hand. Like Objects, these throw ReadError.
#pragma once

#include <deque>
#include <set>

#include "runtimes/hotspot/libraries/pools.hpp"
#include "runtimes/hotspot/threads/java_places.hpp"
#include "runtimes/hotspot/threads/live_jvm.hpp"

namespace pintrace::hotspot {

// A thread of a snapshot, read again.
class Belongings {
 public:
  // Throws if it has ended, mounted or unmounted, or the collector has moved it.
  Belongings(LiveJvm& jvm, JavaPlaces& places, const Actor& actor);

  [[nodiscard]] Address thread() const { return state_.object; }
  [[nodiscard]] Address blocker() const { return state_.blocker; }
  // The objects in those frames. A compiled frame may have dropped some, and kept others that it is done
  // with.
  std::vector<Address> in_frames(KnownFrames::Span span);
  // The objects in the static fields of those frames' classes.
  std::vector<Address> in_classes(KnownFrames::Span span);

 private:
  std::span<const FrameWords> frames_in(KnownFrames::Span span);

  LiveJvm& jvm_;
  JavaPlaces& places_;
  JavaThreadState state_;
  std::optional<std::vector<FrameWords>> frames_;
};

// Finds the threads that lead to what pools have lent, since no pool records its borrowers. It follows only
// objects that one thread alone leads to, so it stays out of the program's shared state.
class BorrowerSearch {
 public:
  struct Loans {
    std::function<bool(Address)> has;
    std::set<ActorKey> borrowers{};
    bool has_shared = false;  // several threads lead to one of them
  };

  explicit BorrowerSearch(Objects& objects) : objects_(objects) {}

  // Pools come first, and then threads. The result is filled in by run().
  const Loans& add_pool(Address pool, PoolState state);
  void add_thread(ActorKey thread, Belongings& belongings, std::size_t first_frame);
  void run();
  // Whether nothing was left out.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  static constexpr ActorKey kShared = 0;

  void meet(Address object, ActorKey thread);
  void visit(Address object, ActorKey thread);

  Objects& objects_;
  std::deque<Loans> loans_;
  std::unordered_set<Address> records_;  // of the pools
  std::unordered_map<Address, ActorKey> owners_;
  std::vector<Address> met_;  // and not followed yet
  bool is_complete_ = true;
};

// Those that the starts lead to in a few steps, with the starts themselves. Of too many, the nearest.
std::vector<Address> objects_near(Objects& objects, std::vector<Address> starts);

}  // namespace pintrace::hotspot
