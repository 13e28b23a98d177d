#include <unistd.h>

#include <cfenv>
#include <set>

#include "fixture.hpp"

namespace {

TEST_ON_CARRIERS(Threads);

TEST_P(Threads, HaveNamesAndIdsThatAreNeverReused) {
  std::set<std::uint64_t> ids;
  for (int count = 0; count < 300; ++count) {
    const std::string name = "a name too long for a short string " + std::to_string(count);
    const Thread thread = scheduler.spawn(name, [&] { EXPECT_EQ(Thread::current().name(), name); });
    thread.join();
    EXPECT_EQ(thread.state(), ThreadState::terminated);
    EXPECT_TRUE(ids.insert(thread.id()).second);
  }
}

TEST_P(Threads, SpawnMoreThanARunQueueHolds) {
  constexpr int kCount = 10'000;
  std::atomic<int> ran = 0;
  spawn([&] { run_together(kCount, [&](int) { ++ran; }); }).join();
  EXPECT_EQ(ran, kCount);
}

TEST_P(Threads, TakeMoveOnlyAndLargeFunctions) {
  int sum = 0;
  std::array<int, 100> large{};
  large.back() = 40;
  spawn([&sum, large, small = std::make_unique<int>(2)] { sum = large.back() + *small; }).join();
  EXPECT_EQ(sum, 42);
}

TEST_P(Threads, YieldLetsEveryOtherThreadRun) {
  constexpr int kCount = 50;
  std::atomic<int> arrived = 0;
  run_together(kCount, [&](int) {
    ++arrived;
    while (arrived < kCount) green::yield();
  });
  EXPECT_EQ(arrived, kCount);
}

TEST_P(Threads, SleepLastsAtLeastAsLongAsAsked) {
  run_together(100, [](int index) {
    const auto length = 100us * (index * 37 % 100);
    const auto start = green::Clock::now();
    green::sleep_for(length);
    EXPECT_GE(green::Clock::now() - start, length);
  });
}

TEST_P(Threads, APermitIsKeptButDoesNotAddUp) {
  const Thread thread = spawn([] {
    Thread::current().unpark();
    Thread::current().unpark();
    green::park();
    green::park();
  });
  await_state(thread, ThreadState::waiting);
  EXPECT_FALSE(thread.is_mounted());
  EXPECT_FALSE(thread.join_until(1ms));
  thread.unpark();
  EXPECT_TRUE(thread.join_until(std::chrono::hours::max()));
}

TEST_P(Threads, NoUnparkIsLostBetweenGreenAndOsThreads) {
  constexpr int kRounds = 5000;
  const Thread main = Thread::current();
  int turns = 0;
  const Thread partner = spawn([&] {
    for (int round = 0; round < kRounds; ++round) {
      green::park();
      ++turns;
      main.unpark();
    }
  });
  for (int round = 0; round < kRounds; ++round) {
    partner.unpark();
    green::park();
    ASSERT_EQ(turns, round + 1);
  }
  partner.join();
}

TEST_P(Threads, AnInterruptEndsSleepAndJoinAndIsCleared) {
  const Thread parked = spawn([] { green::park(); });
  const Thread thread = spawn([&] {
    EXPECT_EQ(refusal([] { green::sleep_for(1h); }), Errc::interrupted);
    EXPECT_FALSE(Thread::current().is_interrupted());
    EXPECT_EQ(refusal([&] { parked.join(); }), Errc::interrupted);
    green::park(1h);
    EXPECT_TRUE(green::clear_interrupt());
  });
  for (const auto state : {ThreadState::timed_waiting, ThreadState::waiting, ThreadState::timed_waiting}) {
    await_state(thread, state);
    thread.interrupt();
  }
  thread.join();
  parked.unpark();
}

TEST_P(Threads, AnExceptionReachesEveryJoiner) {
  const Thread thread = spawn([] { throw std::out_of_range("the cause"); });
  EXPECT_THROW(thread.join(), std::out_of_range);
  spawn([&] { EXPECT_THROW(thread.join(), std::out_of_range); }).join();
}

TEST_P(Threads, ExceptionsFollowAThreadThatSwitchesWhileCatchingOrUnwinding) {
  struct WaitsWhileUnwinding {
    WaitsWhileUnwinding() = default;
    WaitsWhileUnwinding(const WaitsWhileUnwinding&) = delete;
    WaitsWhileUnwinding& operator=(const WaitsWhileUnwinding&) = delete;
    ~WaitsWhileUnwinding() {
      green::sleep_for(50us);
      EXPECT_EQ(std::uncaught_exceptions(), 1);
    }
  };
  run_together(32, [](int index) {
    for (int round = 0; round < 20; ++round) {
      EXPECT_EQ(std::uncaught_exceptions(), 0);
      EXPECT_FALSE(std::current_exception());
      try {
        try {
          const WaitsWhileUnwinding waits;
          throw std::runtime_error(std::to_string(index));
        } catch (...) {
          green::sleep_for(50us);
          throw;
        }
      } catch (const std::runtime_error& error) {
        EXPECT_EQ(error.what(), std::to_string(index));
      }
    }
  });
}

TEST_P(Threads, EachKeepsItsRoundingMode) {
  run_together(16, [](int index) {
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    const int mode = index % 2 == 0 ? FE_UPWARD : FE_DOWNWARD;
    std::fesetround(mode);
    // On x86-64, fegetround() reads only the x87 unit's mode.
    const volatile float one = 1;
    const volatile float third = one / 3;
    green::sleep_for(1ms);
    EXPECT_EQ(std::fegetround(), mode);
    EXPECT_EQ(one / 3, third);
  });
}

TEST_P(Threads, ThreadLocalValuesAreSeparateAndDieWithTheirThread) {
  auto witness = std::make_shared<int>();
  const green::ThreadLocal<std::shared_ptr<int>> copy([&] { return witness; });
  const green::ThreadLocal<int> own;
  *own = -1;
  run_together(20, [&](int index) {
    EXPECT_EQ(*copy, witness);
    EXPECT_EQ(std::exchange(*own, index), 0);
    green::sleep_for(1ms);
    EXPECT_EQ(*own, index);
  });
  EXPECT_EQ(*own, -1);
  EXPECT_EQ(witness.use_count(), 1);
}

TEST_P(Threads, ValuesOfDestroyedThreadLocalsDoNotPileUp) {
  const auto witness = std::make_shared<int>();
  spawn([&] {
    for (int count = 0; count < 1000; ++count) *green::ThreadLocal<std::shared_ptr<int>>() = witness;
    EXPECT_LT(witness.use_count(), 10);
  }).join();
}

TEST_P(Threads, PinnedScopesKeepTheCarrierThroughAWait) {
  green::Class waits("Waits", [] { green::park(); });
  const std::vector<std::function<void()>> pinned_parks{[] {
                                                          const green::NativeFrame frame;
                                                          green::park();
                                                        },
                                                        [] {
                                                          const green::CriticalSection section;
                                                          green::park();
                                                        },
                                                        [] {
                                                          const green::DeclaredPin pin("Waited");
                                                          green::park();
                                                        },
                                                        [&] { waits.ensure_initialized(); }};
  for (const auto& park : pinned_parks) {
    const Thread thread = spawn([&] {
      const pid_t carrier = gettid();
      park();
      EXPECT_EQ(gettid(), carrier);
      green::sleep_for(1h);
    });
    await_state(thread, ThreadState::waiting);
    EXPECT_TRUE(thread.is_mounted());
    thread.unpark();
    await_state(thread, ThreadState::timed_waiting);
    EXPECT_FALSE(thread.is_mounted());
    thread.interrupt();
    EXPECT_EQ(refusal([&] { thread.join(); }), Errc::interrupted);
  }
}

TEST_P(Threads, MisuseIsRefused) {
  EXPECT_EQ(refusal([] { Thread().join(); }), Errc::invalid_thread);
  spawn([&] {
    EXPECT_EQ(refusal([] { Thread::current().join(); }), Errc::deadlock);
    EXPECT_EQ(refusal([&] { scheduler.shutdown(); }), Errc::deadlock);
  }).join();
  EXPECT_EQ(refusal([] { green::Scheduler({.stack_size = 256}); }), Errc::invalid_argument);
}

TEST(OsThreads, CanBeInterruptedAndJoined) {
  const OsThread thread([] { EXPECT_EQ(refusal([] { green::sleep_for(1h); }), Errc::interrupted); });
  await_state(thread.handle(), ThreadState::timed_waiting);
  EXPECT_FALSE(thread.handle().is_green());
  thread.handle().interrupt();
  thread.handle().join();
  EXPECT_EQ(thread.handle().state(), ThreadState::terminated);
}

}  // namespace
