// What a trace's rounds learn from a given series of snapshots.
#include <gmock/gmock.h>
#include <unistd.h>

#include "session/monitor/periodic_check.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::periodic_check_test {
namespace {

// So that every wait is a long one, and one that lasts from a round to the next is an outage.
constexpr Nanos kInstant{1};

class FixedReader final : public ThreadReader {
 public:
  explicit FixedReader(const Snapshot& snapshot) : snapshot_(snapshot) {}

  Snapshot take_snapshot() override { return snapshot_; }
  Snapshot look_again(std::span<const Actor> /*sample*/) override { return snapshot_; }
  Read<std::vector<Load>> read_loads() override { return snapshot_.loads; }
  Read<bool> is_unchanged(const Actor& /*thread*/, const Resource* /*resource*/) override { return true; }
  std::vector<std::string> read_names(std::span<const Actor* const> threads) override {
    return std::vector<std::string>(threads.size());
  }
  void wait(Nanos /*time*/) override {}

 private:
  const Snapshot& snapshot_;
};

TEST(PeriodicChecks, LearnNothingFromTheWaitsThatEndAnOutage) {
  made_up::Process process(static_cast<std::uint32_t>(getpid()));
  process.start.stuck_after = kInstant;
  Actor& thread = process.actor(process.add_waiter({"flush"}, WaitKind::future, 0));
  thread.duty = Duty::shutdown;
  thread.age = kInstant;

  PeriodicCheck check;
  const auto finds_outage = [&](bool has_wait_ended) {
    thread.stamp += has_wait_ended ? 1 : 0;
    DumpRequest request{
        process.start, std::make_unique<FixedReader>(process.snapshot),
        std::make_unique<KernelSources>(process.start, ProcessTables(), std::make_shared<HeldClock>())};
    return check.go_round(std::move(request), /*is_last=*/false, is_problem).sign == Verdict::stuck;
  };
  const auto usual_wait = [&] {
    Snapshot snapshot = process.snapshot;
    check.recall(snapshot);
    return snapshot.places.back()->usual_wait;
  };

  EXPECT_FALSE(finds_outage(false)) << "the first round has nothing to compare with";
  for (int outage = 0; outage < 5; ++outage) {
    EXPECT_TRUE(finds_outage(false));
    EXPECT_FALSE(finds_outage(true));
  }
  EXPECT_EQ(usual_wait(), Nanos());
  for (int round = 0; round < 3; ++round) EXPECT_FALSE(finds_outage(true));
  EXPECT_EQ(usual_wait(), kInstant);
}

}  // namespace
}  // namespace pintrace::periodic_check_test
