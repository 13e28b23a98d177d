// What a dump makes of a given series of snapshots.
#include <gmock/gmock.h>

#include "session/monitor/verdict_tracker.hpp"
#include "support/dump_of_reader.hpp"

namespace pintrace {
namespace {

// Five threads poll forever. The first looks find them all awake, on their way to a carrier. Each later
// one may find one of them mounted, and held up by its runtime where it has no stack to show.
class Pollers final : public ThreadReader {
 public:
  explicit Pollers(int looks_awake, bool meets_runtime = false)
      : looks_awake_(looks_awake), meets_runtime_(meets_runtime) {}

  Snapshot take_snapshot() override {
    is_awake_ = looks_awake_-- > 0;
    Place place;
    place.stack = std::make_shared<const Stack>(
        Stack{{Frame{.function = "poll_for_readiness", .file = "app.cpp", .line = 7, .module = "app"}}});
    place.shapes = {{.in_loop = true, .loop_can_end = true, .goes_on = true}};
    Snapshot snapshot;
    snapshot.places.push_back(std::make_shared<const Place>(std::move(place)));
    snapshot.loads = *read_loads();
    for (std::uint64_t id = 1; id <= kThreads; ++id) {
      Actor& thread = snapshot.actors.emplace_back();
      thread.key = thread.id = id;
      thread.place = 1;
      thread.kind = is_awake_ ? WaitKind::carrier : WaitKind::sleep;
      thread.activity = is_awake_ ? Activity::runnable : Activity::unmounted;
      thread.timed = !is_awake_;
    }
    if (meets_runtime_ && looks_awake_ < -1)
      snapshot.actors.front() = {.key = 1, .id = 1, .kind = WaitKind::runtime, .activity = Activity::mounted};
    return snapshot;
  }
  Snapshot look_again(std::span<const Actor> /*sample*/) override { return take_snapshot(); }
  Read<std::vector<Load>> read_loads() override {
    Load load;
    load.carriers = 2;
    load.runnable = is_awake_ ? kThreads : 0;
    return std::vector{load};
  }
  Read<bool> is_unchanged(const Actor& /*thread*/, const Resource* /*resource*/) override { return true; }
  std::vector<std::string> read_names(std::span<const Actor* const> threads) override {
    return std::vector<std::string>(threads.size());
  }
  void wait(Nanos /*time*/) override {}

 private:
  static constexpr std::uint32_t kThreads = 5;

  int looks_awake_;
  bool meets_runtime_;
  bool is_awake_ = false;
};

Verdict verdict_on(const Pollers& pollers) {
  std::unique_ptr<ThreadReader> reader = std::make_unique<Pollers>(pollers);
  return dump_of_reader(reader, RuntimeKind::green, /*is_brief=*/true).diagnosis.verdict;
}

// Only the kernel could tell that they write nothing, which would make them stuck.
TEST(Watching, ThreadsThatPollAreWaitingThoughTheFirstLooksFindThemAwake) {
  for (const int looks_awake : {0, 1, 2})
    EXPECT_EQ(verdict_on(Pollers(looks_awake)), Verdict::waiting) << looks_awake;
}

TEST(Watching, OneThatIsHeldUpBetweenTwoSleepsHasGotNowhere) {
  EXPECT_EQ(verdict_on(Pollers(0, /*meets_runtime=*/true)), Verdict::waiting);
}

TEST(Watching, TheStallThatADeadlockBecomesIsNoNews) {
  VerdictTracker tracker(Monitoring::usual);
  EXPECT_EQ(tracker.note_dump(Verdict::deadlocked, /*follows_stall=*/false), VerdictTracker::Novelty::fresh);
  EXPECT_EQ(tracker.note_dump(Verdict::deadlocked, /*follows_stall=*/true), VerdictTracker::Novelty::none);
}

}  // namespace
}  // namespace pintrace
