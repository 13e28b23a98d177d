#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "fixture.hpp"
#include "scheduling/timers.hpp"

namespace {

TEST_ON_CARRIERS(Scheduling);

TEST_P(Scheduling, EveryCarrierTakesWork) {
  std::atomic<std::size_t> running = 0;
  spawn([&] {
    run_together(static_cast<int>(GetParam()), [&](int) {
      ++running;
      await([&] { return running == GetParam(); });
    });
  }).join();
  EXPECT_EQ(running, GetParam());
}

TEST_P(Scheduling, IdleCarriersSleepWithoutATimeout) {
  run_together(100, [](int) { green::yield(); });
  const auto sleepers = [] {
    std::size_t count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::array<std::string, 5> call;  // the system call's number, and its first four arguments
      std::ifstream file(task.path() / "syscall");
      for (std::string& word : call) file >> word;
      count += call.back().ends_with("ffffffff") && (call.front() == "232" || call.front() == "281") ? 1 : 0;
    }
    return count;
  };
  std::size_t found = 0;
  await([&] { return (found = sleepers()) >= GetParam(); });
  EXPECT_EQ(found, GetParam());
}

TEST_P(Scheduling, ShutdownWaitsForThreadsAndTheirChildren) {
  std::atomic<int> finished = 0;
  spawn([&] {
    green::sleep_for(2ms);
    spawn([&] {
      green::sleep_for(2ms);
      ++finished;
    });
    ++finished;
  });
  scheduler.shutdown();
  EXPECT_EQ(finished, 2);
  EXPECT_EQ(refusal([&] { spawn([] {}); }), Errc::closed);
}

TEST_P(Scheduling, ShutdownInterruptsOnlyItsOwnStragglers) {
  green::Scheduler other({.carriers = 1});
  const Thread bystander = other.spawn("bystander", [] { green::park(); });
  const Thread straggler = spawn([] { green::sleep_for(1h); });
  scheduler.shutdown(1ms);
  EXPECT_EQ(refusal([&] { straggler.join(); }), Errc::interrupted);
  EXPECT_FALSE(bystander.is_interrupted());
  bystander.unpark();
}

TEST_P(Scheduling, TimersRepeatUntilCancelled) {
  std::atomic<int> ticks = 0;
  const green::Timer never(scheduler, 1h, [&] { ticks = -1000; });
  green::Timer timer(scheduler, 0ms, [&] { ++ticks; }, 200us);
  await([&] { return ticks >= 5; });
  timer.cancel();
  const int at_cancel = ticks;
  spawn([] { green::sleep_for(2ms); }).join();
  EXPECT_EQ(ticks, at_cancel);
}

TEST_P(Scheduling, BlockingCallsLeaveTheCarriersFree) {
  constexpr int kCount = 20;
  std::atomic<int> inside = 0;
  run_together(kCount, [&](int index) {
    const int result = green::blocking([&] {
      ++inside;
      await([&] { return inside == kCount; });
      return index;
    });
    EXPECT_EQ(result, index);
    EXPECT_THROW(green::blocking([] { throw std::length_error("from the pool"); }), std::length_error);
  });
}

// One of two carriers is held, in a way that the runtime is told of or not, while the other is idle or busy.
class HeldCarrier : public testing::TestWithParam<std::tuple<bool, bool>> {};
INSTANTIATE_TEST_SUITE_P(DeclaredAndBusy, HeldCarrier, testing::Combine(testing::Bool(), testing::Bool()));

TEST_P(HeldCarrier, ItsQueueTimersAndSocketsAreTakenOver) {
  const bool declared = std::get<0>(GetParam());
  const bool other_is_busy = std::get<1>(GetParam());
  green::Scheduler scheduler({.carriers = 2});
  green::ServerSocket server("127.0.0.1", 0);
  std::atomic<int> served = 0;
  std::atomic<bool> holding = false;
  const Thread hog = scheduler.spawn("hog", [&] {
    while (other_is_busy && served < 3) green::yield();
  });
  const Thread holder = scheduler.spawn("holder", [&] {
    scheduler.spawn("timer", [&] {
      while (!holding) green::sleep_for(1ms);
      ++served;
    });
    scheduler.spawn("socket", [&] {
      server.accept();
      ++served;
    });
    green::yield();
    scheduler.spawn("queued", [&] { ++served; });
    std::optional<green::DeclaredPin> pin;
    if (declared) pin.emplace("Held the carrier");
    holding = true;
    await([&] { return served == 3; });
  });
  await([&] { return holding.load(); });
  const green::Socket client = green::Socket::connect("127.0.0.1", server.port());
  holder.join();
  scheduler.shutdown();
  EXPECT_EQ(served, 3);
}

TEST(Scheduler, ALoneThreadIsRescuedAfterRapidHandOffs) {
  green::Scheduler scheduler({.carriers = 2});
  for (int round = 0; round < 20; ++round) {
    std::atomic<bool> ran = false;
    const Thread parent = scheduler.spawn("parent", [&] {
      for (int count = 0; count < 100; ++count) scheduler.spawn("brief", [] {}).join();
      const Thread lone = scheduler.spawn("lone", [&] { ran = true; });
      await([&] { return ran.load(); });
      lone.join();
    });
    parent.join();
    EXPECT_TRUE(ran);
  }
}

TEST(Scheduler, AThreadMovesToAFreeCarrier) {
  green::Scheduler scheduler({.carriers = 2});
  std::atomic<pid_t> first = 0;
  std::atomic<pid_t> second = 0;
  const Thread mover = scheduler.spawn("mover", [&] {
    first = gettid();
    green::park();
    second = gettid();
  });
  await_state(mover, ThreadState::waiting);
  // Both carriers are taken, and then only the mover's old one stays so.
  std::atomic<int> running = 0;
  for (int count = 0; count < 2; ++count) {
    scheduler.spawn("blocker", [&] {
      ++running;
      await([&] { return running == 2; });
      if (gettid() != first) return;
      mover.unpark();
      await([&] { return second != 0; });
    });
  }
  scheduler.shutdown();
  EXPECT_NE(first, second);
}

TEST(AlarmHeap, AgreesWithASortedSet) {
  using green::detail::Alarm;
  std::mt19937 random(7);
  std::vector<Alarm> alarms(200);
  green::detail::AlarmHeap heap;
  std::set<std::pair<green::Clock::time_point, Alarm*>> expected;
  for (int step = 0; step < 20'000; ++step) {
    Alarm* alarm = step % 5 == 0 && !expected.empty() ? heap.earliest() : &alarms[random() % alarms.size()];
    if (expected.erase({alarm->time, alarm}) == 1) {
      heap.remove(*alarm);
    } else {
      alarm->time = green::Clock::time_point(1ms * (random() % 500));
      heap.add(*alarm);
      expected.emplace(alarm->time, alarm);
    }
    ASSERT_EQ(heap.earliest() == nullptr, expected.empty());
    ASSERT_TRUE(expected.empty() || heap.earliest()->time == expected.begin()->first);
  }
}

[[gnu::noinline]] int recurse(int depth) {
  std::array<volatile char, 512> frame{};
  return depth < 0 ? 0 : recurse(depth + 1) + frame.front();
}

TEST(SchedulerDeathTest, AStackOverflowNamesTheThread) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(green::Scheduler({.carriers = 1}).spawn("deep\x1b", [] { std::exit(recurse(0)); }),
               "stack overflow in thread \"deep\\?\"");
}

TEST(SchedulerDeathTest, AnExceptionThatNobodyJoinedIsReported) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fail_unseen = [] {
    green::Scheduler({.carriers = 1}).spawn("careless", [] { throw std::runtime_error("the cause"); });
    std::exit(0);
  };
  EXPECT_EXIT(fail_unseen(), testing::ExitedWithCode(0), "\"careless\" ended with an exception.*the cause");
}

}  // namespace
