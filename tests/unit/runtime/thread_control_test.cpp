// Thread states and their order, listeners, and suspend, resume and stop.
#include "fixture.hpp"

namespace {

using green::Monitor;
using green::Synchronized;

TEST_ON_CARRIERS(Control);

// Notes each call, with how the calling thread looks at that moment.
class Diary final : public green::MonitorListener {
 public:
  void contended_enter(const Monitor& monitor) override { note("enter", monitor); }
  void contended_entered(const Monitor& monitor) override { note("entered", monitor); }
  void wait(const Monitor& monitor, std::optional<std::chrono::nanoseconds> timeout) override {
    note(timeout == 1ms ? "wait 1ms" : "wait", monitor);
  }
  void waited(const Monitor& monitor, bool timed_out) override {
    note(timed_out ? "timed out" : "waited", monitor);
  }

  std::vector<std::string> entries;
  std::atomic<bool> has_entries = false;

 private:
  void note(const std::string& call, const Monitor& monitor) {
    const Thread self = Thread::current();
    entries.push_back(call + (self.state() == ThreadState::blocked ? ", blocked" : "") +
                      (self.pending_monitor() == &monitor ? ", pending" : "") +
                      (monitor.is_held_by_caller() ? ", held" : ""));
    has_entries = true;
  }
};

// Returns what a listener sees when the thread that `start` starts contends for a monitor, and then waits.
template <class Start>
std::vector<std::string> diary_of(Start start) {
  Monitor monitor("Contended");
  const auto diary = std::make_shared<Diary>();
  const green::MonitorListening listening(diary);
  monitor.lock();
  const Thread thread = start([&] {
    const Synchronized monitor_held(monitor);
    monitor.wait_for(1ms);
  });
  await([&] { return diary->has_entries && thread.state() == ThreadState::blocked; });
  EXPECT_EQ(thread.pending_monitor(), &monitor);
  monitor.unlock();
  thread.join();
  return diary->entries;
}

TEST_P(Control, AThreadThatWillUnmountIsNotBlockedWhenItsListenerRuns) {
  EXPECT_THAT(diary_of([&](auto body) { return spawn(body); }),
              ElementsAre("enter, pending", "entered, held", "wait 1ms, held", "timed out, held"));
}

TEST_P(Control, PinnedAndOsThreadsAreBlockedBeforeTheirListenerRuns) {
  const auto expected =
      ElementsAre("enter, blocked, pending", "entered, held", "wait 1ms, held", "timed out, held");
  EXPECT_THAT(diary_of([&](auto body) {
                return spawn([body] {
                  const green::NativeFrame frame;
                  body();
                });
              }),
              expected);
  std::optional<OsThread> os_thread;
  EXPECT_THAT(diary_of([&](auto body) { return os_thread.emplace(body).handle(); }), expected);
}

TEST_P(Control, StopRaisesAtTheNextRuntimeCallOfAMountedThread) {
  std::atomic<bool> running = false;
  std::atomic<bool> go_on = false;
  const Thread thread = spawn([&] {
    running = true;
    await([&] { return go_on.load(); });
    green::yield();
    ADD_FAILURE() << "the thread was not stopped";
  });
  await([&] { return running.load(); });
  EXPECT_EQ(refusal([&] { thread.stop(); }), Errc::not_suspended);
  EXPECT_EQ(refusal([&] { thread.resume(); }), Errc::not_suspended);
  EXPECT_FALSE(thread.is_suspended());
  thread.suspend();
  EXPECT_TRUE(thread.is_suspended());
  EXPECT_EQ(refusal([&] { thread.suspend(); }), Errc::already_suspended);
  go_on = true;
  thread.stop(std::make_exception_ptr(std::domain_error("enough")));
  EXPECT_FALSE(thread.join_until(2ms));
  thread.resume();
  EXPECT_THROW(thread.join(), std::domain_error);
  EXPECT_EQ(refusal([&] { thread.suspend(); }), Errc::thread_not_alive);
}

TEST_P(Control, StopEndsAPinnedSleep) {
  const Thread thread = spawn([] {
    const green::CriticalSection section;
    green::sleep_for(1h);
  });
  await_state(thread, ThreadState::timed_waiting);
  thread.suspend();
  thread.stop();
  thread.resume();
  EXPECT_EQ(refusal([&] { thread.join(); }), Errc::stopped);
}

TEST_P(Control, ASuspendedThreadStaysUnmountedWhenWoken) {
  const Thread thread = spawn([] { green::park(); });
  await_state(thread, ThreadState::waiting);
  thread.suspend();
  thread.unpark();
  spawn([] { green::sleep_for(2ms); }).join();
  EXPECT_NE(thread.state(), ThreadState::terminated);
  EXPECT_EQ(refusal([&] { thread.stop(); }), Errc::opaque_frame);
  thread.resume();
  thread.join();
}

TEST_P(Control, ASuspendedThreadNeitherTakesAMonitorNorHoldsUpTheNextInLine) {
  Monitor monitor("Line");
  std::vector<int> order;
  std::vector<Thread> threads;
  monitor.lock();
  for (int index = 0; index < 2; ++index) {
    threads.push_back(spawn([&, index] {
      const Synchronized monitor_held(monitor);
      order.push_back(index);
    }));
    await_state(threads.back(), ThreadState::blocked);
  }
  threads[0].suspend();
  monitor.unlock();
  threads[1].join();
  threads[0].resume();
  threads[0].join();
  EXPECT_THAT(order, ElementsAre(1, 0));
}

TEST_P(Control, AThreadSeenBlockedAndThenSuspendedAlwaysRefusesStop) {
  Monitor monitor("Raced");
  for (int round = 0; round < 4000; ++round) {
    monitor.lock();
    const Thread thread = spawn([&] { const Synchronized guard(monitor); });
    while (thread.state() != ThreadState::blocked) {
      if (round % 2 == 0) thread.interrupt();  // wakes it for nothing
      std::this_thread::yield();
    }
    thread.suspend();
    const auto answer = refusal([&] { thread.stop(); });
    thread.resume();
    monitor.unlock();
    ASSERT_EQ(answer, Errc::opaque_frame) << "in round " << round;
    thread.join();
  }
}

// The same race under a controlled schedule. The thread is held at each step of a contended enter, and the
// controller's three actions (observe, suspend, stop) are placed at those steps in every possible way.
class ControlledEnter final : public green::MonitorListener {
 public:
  enum Step { kBeforeEnter, kInListener, kAsleep, kWokenForNothing, kSteps };

  void hold_at(Step step) {
    reached_ = step;
    await([&] { return allowed_ > step; });
  }
  void contended_enter(const Monitor& /*monitor*/) override { hold_at(kInListener); }

  // A thread suspended before it enters halts there, mounted, and takes no further step.
  void advance_to(int step, const Thread& thread, bool halted) {
    allowed_ = step;
    if (halted) return;
    await([&] { return reached_ >= std::min<int>(step, kInListener); });
    if (step == kWokenForNothing) thread.interrupt();
    if (step >= kAsleep)
      await([&] { return !thread.is_mounted() && thread.state() == ThreadState::blocked; });
  }

 private:
  std::atomic<int> reached_ = -1;
  std::atomic<int> allowed_ = 0;
};

void run_schedule(green::Scheduler& scheduler, int observe_at, int suspend_at, int stop_at) {
  SCOPED_TRACE(testing::Message() << "observe at " << observe_at << ", suspend at " << suspend_at
                                  << ", stop at " << stop_at);
  Monitor monitor("Scheduled");
  const auto schedule = std::make_shared<ControlledEnter>();
  const green::MonitorListening listening(schedule);
  monitor.lock();
  const Thread thread = scheduler.spawn("target", [&] {
    schedule->hold_at(ControlledEnter::kBeforeEnter);
    const Synchronized guard(monitor);
    green::yield();
  });
  const bool halts_early = suspend_at == ControlledEnter::kBeforeEnter;
  bool seen_blocked = false;
  std::optional<Errc> answer;
  for (int step = 0; step < ControlledEnter::kSteps; ++step) {
    schedule->advance_to(step, thread, halts_early && step > suspend_at);
    if (step == observe_at) seen_blocked = thread.state() == ThreadState::blocked;
    if (step == suspend_at) thread.suspend();
    if (step == stop_at) answer = refusal([&] { thread.stop(); });
  }
  EXPECT_EQ(seen_blocked, observe_at >= ControlledEnter::kAsleep);
  const bool unmounted = !halts_early && stop_at >= ControlledEnter::kAsleep;
  EXPECT_EQ(answer, unmounted ? std::optional(Errc::opaque_frame) : std::nullopt);
  thread.resume();
  monitor.unlock();
  EXPECT_EQ(refusal([&] { thread.join(); }), unmounted ? std::nullopt : std::optional(Errc::stopped));
}

TEST_P(Control, EveryScheduleOfObserveSuspendAndStopKeepsThePromise) {
  for (int observe = 0; observe < ControlledEnter::kSteps; ++observe) {
    for (int suspend = observe; suspend < ControlledEnter::kSteps; ++suspend) {
      for (int stop = suspend; stop < ControlledEnter::kSteps; ++stop)
        run_schedule(scheduler, observe, suspend, stop);
    }
  }
}

}  // namespace
