#include "fixture.hpp"

namespace {

TEST_ON_CARRIERS(Sync);

TEST_P(Sync, AMutexExcludesAcrossSwitches) {
  green::Mutex mutex;
  int counter = 0;
  run_together(16, [&](int) {
    for (int round = 0; round < 200; ++round) {
      const std::lock_guard held(mutex);
      const int seen = counter;
      green::yield();
      counter = seen + 1;
    }
  });
  EXPECT_EQ(counter, 16 * 200);
}

TEST_P(Sync, AnOsMutexExcludes) {
  green::OsMutex mutex;
  int counter = 0;
  run_together(16, [&](int) {
    for (int round = 0; round < 200; ++round, green::yield()) {
      const std::lock_guard held(mutex);
      const int seen = counter;
      std::this_thread::yield();  // lets another carrier in, if the mutex does
      counter = seen + 1;
    }
  });
  EXPECT_EQ(counter, 16 * 200);
  const std::lock_guard held(mutex);
  spawn([&] { EXPECT_FALSE(mutex.try_lock()); }).join();
}

TEST_P(Sync, AMutexRefusesMisuse) {
  green::Mutex mutex;
  const std::lock_guard held(mutex);
  EXPECT_EQ(refusal([&] { mutex.lock(); }), Errc::deadlock);
  spawn([&] {
    EXPECT_FALSE(mutex.try_lock());
    EXPECT_EQ(refusal([&] { mutex.unlock(); }), Errc::not_owner);
  }).join();
}

TEST_P(Sync, NoneOfThemPinsEvenWhenMonitorsDo) {
  green::Scheduler pinning({.carriers = GetParam(), .monitors_pin = true});
  green::Mutex mutex;
  green::Semaphore semaphore(0);
  green::Channel<int> channel(1);
  mutex.lock();
  const Thread thread = pinning.spawn("test", [&] {
    const std::lock_guard held(mutex);
    semaphore.acquire_until(1h);
    channel.receive();
  });
  const auto expect_unmounted_when = [&](ThreadState state) {
    await_state(thread, state);
    EXPECT_FALSE(thread.is_mounted());
  };
  expect_unmounted_when(ThreadState::waiting);
  mutex.unlock();
  expect_unmounted_when(ThreadState::timed_waiting);
  semaphore.release();
  expect_unmounted_when(ThreadState::waiting);
  channel.close();
  thread.join();
}

TEST_P(Sync, ASemaphoreLosesNoPermitToTimeouts) {
  green::Semaphore semaphore(3);
  std::atomic<int> inside = 0;
  std::atomic<int> acquired = 0;
  run_together(16, [&](int) {
    for (int round = 0; round < 100; ++round) {
      if (!semaphore.acquire_until(30us)) continue;
      ++acquired;
      EXPECT_LE(++inside, 3);
      green::sleep_for(20us);
      --inside;
      semaphore.release();
    }
  });
  int permits = 0;
  while (semaphore.try_acquire()) ++permits;
  EXPECT_EQ(permits, 3);
  EXPECT_GE(acquired, 3);
}

TEST_P(Sync, AChannelDeliversEachValueOnceAndInOrder) {
  constexpr int kSenders = 4;
  constexpr int kEach = 500;
  green::Channel<std::unique_ptr<int>> channel(3);
  std::atomic<int> senders = kSenders;
  std::atomic<int> sum = 0;
  run_together(2 * kSenders, [&](int index) {
    if (index < kSenders) {
      for (int value = 0; value < kEach; ++value) channel.send(std::make_unique<int>(index * kEach + value));
      if (--senders == 0) channel.close();
      return;
    }
    std::vector<int> latest(kSenders, -1);
    while (const auto value = channel.receive()) {
      EXPECT_LT(std::exchange(latest[static_cast<std::size_t>(**value / kEach)], **value), **value);
      sum += **value;
    }
  });
  EXPECT_EQ(sum, kSenders * kEach * (kSenders * kEach - 1) / 2);
}

TEST_P(Sync, AChannelTimesOutAndDrainsAfterClosing) {
  spawn([] {
    green::Channel<int> channel(1);
    EXPECT_EQ(refusal([&] { channel.receive(1ms); }), Errc::timed_out);
    channel.send(7);
    EXPECT_EQ(refusal([&] { channel.send(8, 1ms); }), Errc::timed_out);
    channel.close();
    EXPECT_EQ(refusal([&] { channel.send(9); }), Errc::closed);
    EXPECT_EQ(channel.receive(), 7);
    EXPECT_EQ(channel.receive(), std::nullopt);
  }).join();
}

}  // namespace
