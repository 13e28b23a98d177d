#include "runtimes/hotspot/threads/work_queues.hpp"

#include <algorithm>

#include "runtimes/hotspot/libraries/executors.hpp"
#include "runtimes/snapshot_builder.hpp"

namespace pintrace::hotspot {
namespace {

// One of Kotlin's threads works for a dispatcher with a limit and for the scheduler, and its frames have the
// first.
Address find_executor(LiveJvm& jvm, JavaPlaces& places, const Actor& actor) {
  const KnownFrames& frames = places.known_at(actor.place);
  Belongings belongings(jvm, places, actor);
  const Address own = executor_of_thread(jvm.objects, belongings.thread());
  if (frames.of_executor.empty() || (own != 0 && !frames.is_lent_worker)) return own;
  const auto by_frames = try_read([&] {
    return executor_among(jvm.objects, belongings.thread(), belongings.in_frames(frames.of_executor));
  });
  return by_frames && *by_frames != 0 ? *by_frames : own;
}

}  // namespace

std::uint32_t WorkQueues::key_for(std::span<Actor* const> workers) const {
  const Actor* oldest = *std::ranges::min_element(workers, {}, &Actor::id);
  const auto known = keys_.find(oldest->key);
  return known != keys_.end() ? known->second : static_cast<std::uint32_t>(oldest->id % UINT32_MAX) + 1;
}

void WorkQueues::add_to(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places,
                        const std::function<JavaClock()>& read_clock) {
  std::map<Address, std::vector<Actor*>> workers;
  std::map<Address, WorkQueue> queues;
  const auto outcome = jvm.steady.run([&] {
    places.begin_attempt(jvm.steady.memory());
    workers.clear();
    queues.clear();
    std::size_t virtual_workers = 0;
    for (Actor& actor : snapshot.actors) {
      if (actor.activity != Activity::os_thread && (places.known_at(actor.place).of_executor.empty() ||
                                                    ++virtual_workers > SnapshotBuilder::kMostDetailed))
        continue;
      if (const Address executor = try_read([&] { return find_executor(jvm, places, actor); }).value_or(0))
        workers[executor].push_back(&actor);
    }
    // A timer that has run since the pages were read must not seem late.
    const JavaClock clock = read_clock();
    jvm.steady.refresh();
    for (const auto& one : workers) {
      if (auto queue = try_read([&] { return read_work_queue(jvm.objects, one.first, clock); }))
        queues.emplace(one.first, *std::move(queue));
    }
  });
  if (outcome != SteadyReader::Outcome::done)
    return snapshot.note_gap(describe_gap("the queues of executors", outcome));
  for (auto& [executor, queue] : queues) {
    std::uint32_t key = key_for(workers[executor]);
    while (key == 0 || snapshot.work_queues.contains(key)) ++key;
    snapshot.work_queues.emplace(key, std::move(queue));
    for (Actor* worker : workers[executor]) worker->work_queue = key;
  }
  if (snapshot.is_whole()) keys_.clear();
  for (const Actor& actor : snapshot.actors) {
    if (actor.work_queue != 0) keys_[actor.key] = actor.work_queue;
  }
}

}  // namespace pintrace::hotspot
