#include "runtimes/hotspot/threads/belongings.hpp"

#include <algorithm>

namespace pintrace::hotspot {
namespace {

// Threads, classes and their loaders lead to everything.
std::vector<Address> next_from(Objects& objects, Address object) {
  constexpr std::size_t kLongestArray = 4096;
  const std::string& name = objects.class_name(object);
  if (name.starts_with("[L"))
    return objects.length_of(object) <= kLongestArray ? objects.elements(object, kLongestArray)
                                                      : std::vector<Address>();
  const bool is_dead_end = name == "java.lang.String" || name == "java.lang.Class" ||
                           objects.has(object, "eetop") || objects.has(object, "parallelLockMap");
  if (is_dead_end) return {};
  // A weak reference is also linked with others, which are none of its holder's.
  if (objects.has(object, "discovered"))
    return objects.has(object, "value") ? std::vector{objects.follow(object, "value")}
                                        : std::vector<Address>();
  return objects.referents(object);
}

}  // namespace

Belongings::Belongings(LiveJvm& jvm, JavaPlaces& places, const Actor& actor) : jvm_(jvm), places_(places) {
  const auto now =
      actor.own_tid != 0 ? jvm.waits.read_java_thread(actor.handle) : jvm.waits.read_unmounted(actor.handle);
  if (!now || now->state.id != actor.id || now->state.activity != actor.activity) throw ReadError();
  state_ = *now;
}

std::span<const FrameWords> Belongings::frames_in(KnownFrames::Span span) {
  if (state_.state.kind == WaitKind::running) throw ReadError();
  if (!frames_)
    frames_ = places_.read_words(state_.state.own_tid != 0 ? state_.state.handle : 0, state_.object);
  return std::span(*frames_)
      .first(std::min(span.end, frames_->size()))
      .subspan(std::min(span.first, frames_->size()));
}

std::vector<Address> Belongings::in_frames(KnownFrames::Span span) {
  std::vector<Address> found;
  Address last_start = 0;
  for (const FrameWords& frame : frames_in(span)) {
    // Inlined frames have the same words.
    if (std::exchange(last_start, frame.start) != frame.start)
      std::ranges::copy(jvm_.objects.among_words(frame.start, frame.end), std::back_inserter(found));
  }
  return found;
}

std::vector<Address> Belongings::in_classes(KnownFrames::Span span) {
  std::vector<Address> found;
  for (const FrameWords& frame : frames_in(span)) {
    if (frame.holder != 0)
      std::ranges::copy(jvm_.objects.static_referents(frame.holder), std::back_inserter(found));
  }
  return found;
}

void BorrowerSearch::meet(Address object, ActorKey thread) {
  constexpr std::size_t kMostObjects = 30'000;
  if (object == 0 || records_.contains(object)) return;
  is_complete_ &= owners_.size() < kMostObjects;
  if (owners_.size() >= kMostObjects) return;
  const auto [known, is_new] = owners_.try_emplace(object, thread);
  if (is_new) met_.push_back(object);
  if (known->second != thread) known->second = kShared;
}

const BorrowerSearch::Loans& BorrowerSearch::add_pool(Address pool, PoolState state) {
  records_.insert(pool);
  records_.merge(state.records);
  return loans_.emplace_back(Loans{std::move(state.is_lent)});
}

// Transaction managers keep the connection in a thread-local variable.
void BorrowerSearch::add_thread(ActorKey thread, Belongings& belongings, std::size_t first_frame) {
  for (const Address object : belongings.in_frames({first_frame, SIZE_MAX})) meet(object, thread);
  meet(objects_.follow(belongings.thread(), "threadLocals"), thread);
}

// A thing from one pool may have one from another inside.
void BorrowerSearch::visit(Address object, ActorKey thread) {
  for (Loans& loans : loans_) {
    if (!loans.has(object)) continue;
    loans.has_shared |= thread == kShared;
    if (thread != kShared) loans.borrowers.insert(thread);
  }
  if (thread == kShared) return;
  for (const Address next : next_from(objects_, object)) meet(next, thread);
}

void BorrowerSearch::run() {
  // A frame's word may only look like an object, and then its fields lead nowhere.
  constexpr int kDoubtfulSteps = 2;
  for (int steps = 0; !met_.empty(); ++steps) {
    std::vector<std::pair<Address, ActorKey>> round;
    for (const Address object : std::exchange(met_, {})) round.emplace_back(object, owners_[object]);
    std::ranges::sort(round);
    for (const auto& one : round)
      is_complete_ &=
          try_read([&] { return visit(one.first, one.second), true; }) == true || steps < kDoubtfulSteps;
  }
}

std::vector<Address> objects_near(Objects& objects, std::vector<Address> starts) {
  constexpr int kMostSteps = 4;
  constexpr std::size_t kMostObjects = 1024;
  std::unordered_set<Address> met(starts.begin(), starts.end());
  std::vector<Address> found = std::move(starts);
  std::size_t next = 0;
  for (int steps = 0; steps < kMostSteps; ++steps) {
    for (const std::size_t end = found.size(); next < end && found.size() < kMostObjects; ++next) {
      for (const Address other : try_read([&] { return next_from(objects, found[next]); }).value_or({})) {
        if (other != 0 && met.insert(other).second) found.push_back(other);
      }
    }
  }
  return found;
}

}  // namespace pintrace::hotspot
