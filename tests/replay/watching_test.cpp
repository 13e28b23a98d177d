// What a dump makes of a given series of censuses.
#include <gmock/gmock.h>

#include "session/inspection.hpp"

namespace pintrace {
namespace {

// Five threads poll forever. The first looks find them all awake, on their way to a carrier.
class Pollers final : public ThreadReader {
 public:
  explicit Pollers(int looks_awake) : looks_awake_(looks_awake) {}

  Census take_census() override {
    is_awake_ = looks_awake_-- > 0;
    Place place;
    place.stack = std::make_shared<const Stack>(
        Stack{{Frame{.function = "poll_for_readiness", .file = "app.cpp", .line = 7, .module = "app"}}});
    place.shapes = {{.in_loop = true, .loop_can_end = true, .goes_on = true}};
    Census census;
    census.places.push_back(std::make_shared<const Place>(std::move(place)));
    census.loads = *read_loads();
    for (std::uint64_t id = 1; id <= kThreads; ++id) {
      ThreadState& thread = census.threads.emplace_back();
      thread.key = thread.id = id;
      thread.place = 1;
      thread.kind = is_awake_ ? WaitKind::carrier : WaitKind::sleep;
      thread.activity = is_awake_ ? Activity::runnable : Activity::unmounted;
      thread.timed = !is_awake_;
    }
    return census;
  }
  Census look_again(std::span<const ThreadState> /*sample*/) override { return take_census(); }
  Read<std::vector<Load>> read_loads() override {
    Load load;
    load.carriers = 2;
    load.runnable = is_awake_ ? kThreads : 0;
    return std::vector{load};
  }
  Read<bool> is_unchanged(const ThreadState& /*thread*/, const ResourceState* /*resource*/) override {
    return true;
  }
  std::vector<std::string> read_names(std::span<const ThreadState* const> threads) override {
    return std::vector<std::string>(threads.size());
  }
  void wait(Nanos /*time*/) override {}

 private:
  static constexpr std::uint32_t kThreads = 5;

  int looks_awake_;
  bool is_awake_ = false;
};

TEST(Watching, ThreadsThatPollAreStuckThoughTheFirstLooksFindThemAwake) {
  for (const int looks_awake : {0, 1, 2}) {
    Pollers reader(looks_awake);
    EXPECT_EQ(inspect({}, reader).dump.diagnosis.verdict, Verdict::stuck) << looks_awake;
  }
}

}  // namespace
}  // namespace pintrace
