#include "fixture.hpp"

namespace {

using green::Monitor;
using green::Synchronized;

TEST_ON_CARRIERS(Monitors);

TEST_P(Monitors, ExcludeGreenPinnedAndOsThreads) {
  constexpr int kRounds = 500;
  Monitor monitor("Counter");
  int counter = 0;
  const auto count = [&] {
    for (int round = 0; round < kRounds; ++round) {
      const Synchronized outer(monitor);
      const Synchronized inner(monitor);
      const int seen = counter;
      if (round % 50 == 0) std::this_thread::yield();  // lets another thread in, if the monitor does
      counter = seen + 1;
    }
  };
  {
    const OsThread os_thread(count);
    run_together(12, [&](int index) {
      std::optional<green::NativeFrame> frame;
      if (index % 3 == 0) frame.emplace();
      count();
    });
  }
  EXPECT_EQ(counter, 13 * kRounds);
}

TEST_P(Monitors, AWaiterGetsItsTurnAgainstAThreadThatKeepsRelocking) {
  Monitor monitor("Busy");
  std::atomic<bool> entered = false;
  run_together(2, [&](int index) {
    while (!entered) {
      const Synchronized guard(monitor);
      if (index == 1) entered = true;
      green::yield();
    }
  });
  EXPECT_TRUE(entered);
}

TEST_P(Monitors, NoNotificationIsLostAmongTimeouts) {
  constexpr int kItems = 2000;
  Monitor monitor("Queue");
  int available = 0;
  int taken = 0;
  run_together(8, [&](int index) {
    for (int item = 0; item < kItems / 4; ++item) {
      const Synchronized guard(monitor);
      if (index < 4) {
        ++available;
        monitor.notify_one();
        green::yield();
        continue;
      }
      while (available == 0) index == 4 ? static_cast<void>(monitor.wait_for(20us)) : monitor.wait();
      --available;
      ++taken;
    }
  });
  EXPECT_EQ(taken, kItems);
}

TEST_P(Monitors, WaitReleasesAndRestoresEveryLevel) {
  Monitor monitor("Nested");
  const Thread waiter = spawn([&] {
    monitor.lock();
    monitor.lock();
    {
      const Synchronized guard(monitor);
      monitor.wait();
    }
    monitor.unlock();
    EXPECT_TRUE(monitor.is_held_by_caller());
    monitor.unlock();
    EXPECT_FALSE(monitor.is_held_by_caller());
  });
  await_state(waiter, ThreadState::waiting);
  ASSERT_TRUE(monitor.try_lock());
  monitor.notify_one();
  EXPECT_EQ(waiter.state(), ThreadState::blocked);
  EXPECT_EQ(waiter.pending_monitor(), &monitor);
  monitor.unlock();
  waiter.join();
}

TEST_P(Monitors, NotifyOneWakesTheOldestAndNotifyAllTheRest) {
  Monitor monitor("Gate");
  std::vector<Thread> waiters;
  for (int count = 0; count < 3; ++count) {
    waiters.push_back(spawn([&] {
      const Synchronized monitor_held(monitor);
      monitor.wait();
    }));
    await_state(waiters.back(), ThreadState::waiting);
  }
  {
    const Synchronized monitor_held(monitor);
    monitor.notify_one();
  }
  waiters[0].join();
  EXPECT_EQ(waiters[1].state(), ThreadState::waiting);
  {
    const Synchronized monitor_held(monitor);
    monitor.notify_all();
  }
  for (const Thread& waiter : waiters) waiter.join();
}

TEST_P(Monitors, ATimeoutOrAnInterruptEndsAWaitWithTheMonitorHeld) {
  Monitor monitor("Waited");
  const Thread thread = spawn([&] {
    const Synchronized guard(monitor);
    EXPECT_FALSE(monitor.wait_for(1ms));
    EXPECT_FALSE(monitor.wait_for(-1s));
    Thread::current().interrupt();
    EXPECT_EQ(refusal([&] { monitor.wait(); }), Errc::interrupted);
    EXPECT_EQ(refusal([&] { monitor.wait(); }), Errc::interrupted);
    EXPECT_TRUE(monitor.is_held_by_caller());
    EXPECT_FALSE(green::clear_interrupt());
  });
  await_state(thread, ThreadState::waiting);
  thread.interrupt();
  thread.join();
}

TEST_P(Monitors, EnteringIgnoresAnInterruptAndKeepsItPending) {
  Monitor monitor("Held");
  monitor.lock();
  const Thread thread = spawn([&] {
    const Synchronized guard(monitor);
    EXPECT_TRUE(green::clear_interrupt());
  });
  await_state(thread, ThreadState::blocked);
  thread.interrupt();
  EXPECT_EQ(thread.state(), ThreadState::blocked);
  monitor.unlock();
  thread.join();
}

TEST_P(Monitors, OnlyTheOwnerMayWaitNotifyOrUnlock) {
  Monitor monitor("Theirs");
  const Synchronized guard(monitor);
  spawn([&] {
    EXPECT_EQ(refusal([&] { monitor.wait(); }), Errc::not_owner);
    EXPECT_EQ(refusal([&] { monitor.notify_one(); }), Errc::not_owner);
    EXPECT_EQ(refusal([&] { monitor.notify_all(); }), Errc::not_owner);
    EXPECT_EQ(refusal([&] { monitor.unlock(); }), Errc::not_owner);
    EXPECT_FALSE(monitor.try_lock());
  }).join();
  EXPECT_EQ(refusal([&] { monitor.unlock(); }), Errc::not_owner);
}

TEST_P(Monitors, AThreadThatEndsReleasesWhatItLocked) {
  Monitor monitor("Abandoned");
  spawn([&] {
    monitor.lock();
    monitor.lock();
  }).join();
  ASSERT_TRUE(monitor.try_lock());
  monitor.unlock();
  EXPECT_FALSE(monitor.is_held_by_caller());
}

TEST_P(Monitors, PinnedWaitersAreNotStrandedBehindOneWithoutACarrier) {
  Monitor monitor("Log");
  monitor.lock();
  int entered = 0;
  std::vector<Thread> threads{spawn([&] {
    const Synchronized monitor_held(monitor);
    ++entered;
  })};
  await_state(threads.back(), ThreadState::blocked);
  while (threads.size() <= GetParam()) {
    threads.push_back(spawn([&] {
      const green::NativeFrame frame;
      const Synchronized monitor_held(monitor);
      ++entered;
    }));
    await_state(threads.back(), ThreadState::blocked);
  }
  monitor.unlock();
  for (const Thread& thread : threads) thread.join();
  EXPECT_EQ(entered, std::ssize(threads));
}

TEST_P(Monitors, PinOnlyWhenAskedTo) {
  green::Scheduler pinning({.carriers = GetParam(), .monitors_pin = true});
  Monitor monitor("Mode");
  for (green::Scheduler* mode : {&scheduler, &pinning}) {
    monitor.lock();
    const Thread thread = mode->spawn("test", [&] {
      const Synchronized guard(monitor);
      green::park(1h);
      monitor.wait();
    });
    const auto expect_mounted_when = [&](ThreadState state) {
      await_state(thread, state);
      EXPECT_EQ(thread.is_mounted(), mode == &pinning);
    };
    expect_mounted_when(ThreadState::blocked);
    monitor.unlock();
    expect_mounted_when(ThreadState::timed_waiting);
    thread.unpark();
    expect_mounted_when(ThreadState::waiting);
    {
      const Synchronized monitor_held(monitor);
      monitor.notify_one();
    }
    thread.join();
  }
}

std::vector<std::string> depths_of(const Thread& thread) {
  std::vector<std::string> depths;
  for (const auto& owned : thread.owned_monitors_with_depths()) {
    depths.push_back(owned.class_name + " " + std::to_string(owned.depth));
  }
  return depths;
}

TEST_P(Monitors, AreListedOnceEachWithTheirDepthAndLocation) {
  Monitor first("First");
  Monitor second("Second");
  Monitor native("Native");
  Monitor awaited("Awaited");
  int line = 0;
  const Thread thread = spawn([&] {
    const Synchronized outermost(first);
    const std::lock_guard frameless(native);
    const Synchronized middle(second);
    line = __LINE__ + 1;
    const Synchronized again(first);
    const std::lock_guard also_frameless(first);
    EXPECT_THAT(depths_of(Thread::current()), ElementsAre("First 0", "Second 1", "Native -1"));
    const Synchronized innermost(awaited);
    awaited.wait();
  });
  await_state(thread, ThreadState::waiting);
  EXPECT_THAT(depths_of(thread), ElementsAre("First 1", "Second 2", "Native -1"));
  EXPECT_THAT(thread.owned_monitors(), ElementsAre(&first, &second, &native));
  const green::SourceLocation location = thread.owned_monitors_with_depths().front().location;
  EXPECT_EQ(location.line, line);
  EXPECT_THAT(location.file, testing::EndsWith("monitor_test.cpp"));

  {
    const Synchronized awaited_held(awaited);
    awaited.notify_one();
  }
  thread.join();
  EXPECT_EQ(refusal([&] { std::ignore = thread.owned_monitors(); }), Errc::thread_not_alive);
  EXPECT_EQ(refusal([] { std::ignore = Thread().owned_monitors(); }), Errc::invalid_thread);
}

TEST_P(Monitors, AreListedConsistentlyWhileTheTargetNeverYields) {
  std::atomic<bool> done = false;
  const Thread thread = spawn([&] {
    while (!done) {
      Monitor outer("Outer");
      Monitor inner("Inner");
      const Synchronized outer_held(outer);
      const Synchronized inner_held(inner);
    }
  });
  for (int nested = 0; nested < 50;) {
    const auto depths = depths_of(thread);
    nested += depths.size() == 2 ? 1 : 0;
    EXPECT_THAT(depths,
                testing::AnyOf(ElementsAre(), ElementsAre("Outer 0"), ElementsAre("Inner 0", "Outer 1")));
  }
  done = true;
  thread.join();
}

}  // namespace
