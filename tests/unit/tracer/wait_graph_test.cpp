#include <gmock/gmock.h>

#include <set>

#include "diagnosis/waits/wait_graph.hpp"
#include "generating.hpp"

namespace pintrace::wait_graph_test {
namespace {

// Thread n holds resource n, and the first two threads may be on the two carriers.
Snapshot random_snapshot() {
  const auto count = 2 + static_cast<ActorKey>(below(5));
  Snapshot snapshot;
  snapshot.loads = {{.carriers = 2}};
  for (ActorKey key = 1; key <= count; ++key) {
    Actor thread{.key = key, .id = key};
    thread.activity = key <= 2 && below(5) > 0 ? Activity::mounted
                      : below(3) == 0          ? Activity::runnable
                                               : Activity::unmounted;
    if (thread.activity != Activity::runnable && below(8) > 0)
      thread.resource = 1 + static_cast<ActorKey>(below(static_cast<int>(count)));
    thread.timed = below(10) == 0;
    if (key <= 2) snapshot.carriers.push_back({0, 0, thread.activity == Activity::mounted ? key : 0, ""});
    snapshot.actors.push_back(thread);
    snapshot.resources[key].holder.actor = key;
  }
  return snapshot;
}

// Lets every thread that can go on finish, until none can.
std::set<ActorKey> left_over(const Snapshot& snapshot) {
  std::set<ActorKey> left;
  for (const Actor& thread : snapshot.actors) left.insert(thread.key);
  for (std::size_t round = 0; round < snapshot.actors.size(); ++round) {
    for (const Actor& thread : snapshot.actors) {
      const bool has_carrier =
          !left.contains(snapshot.carriers[0].mounted) || !left.contains(snapshot.carriers[1].mounted);
      if (thread.activity == Activity::runnable ? has_carrier
                                                : thread.timed || !left.contains(thread.resource))
        left.erase(thread.key);
    }
  }
  return left;
}

TEST(WaitGraphs, FindExactlyTheThreadsThatCanNeverGoOn) {
  int deadlocks = 0;
  EXPECT_TRUE(rc::check([&] {
    const Snapshot snapshot = random_snapshot();
    const WaitGraph graph({{&snapshot}});
    const std::set<ActorKey> stuck = left_over(snapshot);
    for (std::uint32_t index = 0; index < snapshot.actors.size(); ++index)
      RC_ASSERT(graph.can_never_go_on({0, index}) == stuck.contains(index + 1));
    RC_ASSERT(graph.find_deadlocks().empty() == stuck.empty());
    deadlocks += stuck.empty() ? 0 : 1;
  }));
  EXPECT_THAT(deadlocks, testing::AllOf(testing::Gt(10), testing::Lt(90)));
}

TEST(WaitGraphs, LeaveMereVictimsOutOfTheCycle) {
  Snapshot snapshot;
  for (const auto& [key, awaited] : {std::pair<ActorKey, ActorKey>{1, 2}, {2, 3}, {3, 2}}) {
    snapshot.actors.push_back({.key = key, .resource = awaited});
    snapshot.resources[key].holder.actor = key;
  }
  EXPECT_THAT(WaitGraph({{&snapshot}}).find_deadlocks(),
              testing::ElementsAre(testing::UnorderedElementsAre(Node{0, 1}, Node{0, 2})));
  snapshot.actors[2].moving = true;
  EXPECT_THAT(WaitGraph({{&snapshot}}).find_deadlocks(), testing::IsEmpty());
}

}  // namespace
}  // namespace pintrace::wait_graph_test
