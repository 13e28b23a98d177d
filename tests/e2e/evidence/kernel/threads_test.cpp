#include <fcntl.h>
#include <pintrace/probes.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <deque>
#include <future>

#include "reading.hpp"

namespace pintrace {
namespace {

class Threads : public KernelReading {
 protected:
  Threads() { sem_init(&semaphore, 0, 0); }

  void release() {
    eventfd_write(event.get(), 1);
    sem_post(&semaphore);
  }

  void wait_until_in(clockid_t clock, time_t seconds) {
    timespec deadline{};
    clock_gettime(clock, &deadline);
    deadline.tv_sec += seconds;
    sem_clockwait(&semaphore, clock, &deadline);
  }

  // The call must end once `event` or `semaphore` is signalled.
  Actor read_in(const std::function<void()>& call, WaitKind kind = WaitKind::native,
                RuntimeKind runtime = RuntimeKind::hotspot) {
    event = Fd(eventfd(0, 0));
    sem_init(&semaphore, 0, 0);
    const Sleeper sleeper(call, [&] { release(); });
    std::this_thread::sleep_for(30ms);
    return read({on_thread(sleeper.tid(), kind)}, runtime).actors[0];
  }

  Fd event{eventfd(0, 0)};
  sem_t semaphore{};
};

TEST_F(Threads, AnAgeIsNeverMoreThanTheTruth) {
  const Nanos start = monotonic_now();
  std::deque<Sleeper> sleepers;
  std::vector<Actor> actors;
  while (sleepers.size() < 100) {
    const Sleeper& sleeper = sleepers.emplace_back([&] { await_event(event, POLLIN); }, [&] { release(); });
    actors.push_back(on_thread(sleeper.tid(), WaitKind::monitor));
  }
  std::this_thread::sleep_for(400ms);
  for (const Actor& actor : read(actors).actors) {
    EXPECT_GE(actor.age, 100ms);
    EXPECT_LE(actor.age, monotonic_now() - start);
  }
  actors[0].age = 1h;
  EXPECT_EQ(read(actors).actors[0].age, 1h);
  const Actor self = read({on_thread(gettid())}).actors[0];
  EXPECT_EQ(self.kind, WaitKind::running);
  EXPECT_EQ(self.age, 0s);
}

TEST_F(Threads, EachCallHasItsTimeout) {
  const auto in_poll = [&](int milliseconds) {
    return read_in([&] {
      pollfd one{event.get(), POLLIN, 0};
      poll(&one, 1, milliseconds);
    });
  };
  EXPECT_EQ(in_poll(70'000).timeout, 70s);
  EXPECT_FALSE(in_poll(-1).timed);
  const Actor in_select = read_in([&] {
    fd_set wanted{};
    FD_SET(event.get(), &wanted);
    timeval timeout{71, 500'000};
    select(event.get() + 1, &wanted, nullptr, nullptr, &timeout);
  });
  EXPECT_EQ(in_select.timeout, 71'500ms);
  const Actor in_epoll = read_in([&] {
    const Fd set(epoll_create1(0));
    epoll_event wanted{EPOLLIN, {}};
    epoll_ctl(set.get(), EPOLL_CTL_ADD, event.get(), &wanted);
    epoll_wait(set.get(), &wanted, 1, 72'000);
  });
  EXPECT_EQ(in_epoll.timeout, 72s);
  EXPECT_EQ(in_epoll.kind, WaitKind::selector);
  EXPECT_FALSE(read_in([&] { sem_wait(&semaphore); }).timed);
  for (const clockid_t clock : {CLOCK_MONOTONIC, CLOCK_REALTIME}) {
    const Actor in_futex = read_in([&] { wait_until_in(clock, 73); });
    EXPECT_TRUE(in_futex.timed);
    EXPECT_LE(std::chrono::abs(in_futex.timeout - 73s), 500ms);
  }
}

TEST_F(Threads, ASocketsOwnTimeoutCounts) {
  const Listener listener = Listener::tcp();
  const Call call(listener);
  const timeval timeout{74, 0};
  setsockopt(call.client.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const auto hang_up = [&] { shutdown(call.client.get(), SHUT_RDWR); };
  char byte = 0;
  const Sleeper timed([&] { recv(call.client.get(), &byte, 1, 0); }, hang_up);
  const Sleeper untimed([&] { recv(call.server.get(), &byte, 1, 0); }, hang_up);
  const Snapshot snapshot = read({on_thread(timed.tid()), on_thread(untimed.tid())});
  EXPECT_TRUE(snapshot.actors[0].timed);
  EXPECT_LE(std::chrono::abs(snapshot.actors[0].timeout - 74s), 1ms);
  EXPECT_FALSE(snapshot.actors[1].timed);
}

TEST_F(Threads, AMonitorsRechecksAreNoTimeoutButAPythonLocksTimeoutIs) {
  const auto wait = [&] { wait_until_in(CLOCK_MONOTONIC, 75); };
  EXPECT_FALSE(read_in(wait, WaitKind::monitor).timed);
  EXPECT_TRUE(read_in(wait, WaitKind::lock, RuntimeKind::python).timed);
}

TEST_F(Threads, AFileLockNamesItsFile) {
  const std::string path = scratch / "lock";
  const auto lock_range = [](int fd) {
    struct flock range{};
    range.l_type = F_WRLCK;
    fcntl(fd, F_OFD_SETLKW, &range);
  };
  for (const std::function<void(int)>& lock :
       {std::function<void(int)>(lock_range), std::function<void(int)>([](int fd) { flock(fd, LOCK_EX); })}) {
    Fd holder(open(path.c_str(), O_RDWR | O_CREAT, 0600));
    const Fd waiter(open(path.c_str(), O_RDWR));
    lock(holder.get());
    const Sleeper sleeper([&] { lock(waiter.get()); }, [&] { holder = Fd(); });
    const Snapshot snapshot = read({on_thread(sleeper.tid())});
    EXPECT_EQ(snapshot.actors[0].kind, WaitKind::file_lock);
    EXPECT_EQ(snapshot.descriptors.at(snapshot.actors[0].fd).name, path);
  }
}

TEST_F(Threads, AWaitForAChildAndASleepAreToldApart) {
  const Child child({"sleep", "76"});
  const auto pid = static_cast<Pid>(child.pid());
  siginfo_t end{};
  const Sleeper parent([&] { waitid(P_PID, pid, &end, WEXITED | WNOWAIT); }, [&] { child.signal(SIGKILL); });
  EXPECT_EQ(read({on_thread(parent.tid())}).actors[0].kind, WaitKind::child);
  await([&] { return read_os_wait(pid, pid).value_or({}).kind == WaitKind::sleep; });
  EXPECT_EQ(read({on_thread(child.pid())}, RuntimeKind::hotspot, child.pid()).actors[0].timeout, 76s);
}

// A thread is in that state until the child that it has made with CLONE_VFORK ends.
TEST_F(Threads, AnUninterruptibleSleepHasItsFunction) {
  std::vector<std::max_align_t> stack(4096);
  const auto in_child = [](void* fd) {
    pollfd one{*static_cast<int*>(fd), POLLIN, 0};
    return poll(&one, 1, 60'000);
  };
  int fd = event.get();
  const Sleeper plain([&] { await_event(event, POLLIN); }, [&] { release(); });
  const Sleeper parent(
      [&] { waitpid(clone(in_child, &stack.back(), CLONE_VFORK | SIGCHLD, &fd), nullptr, 0); },
      [&] { release(); });
  await([&] { return !list_live_children(static_cast<Pid>(getpid())).empty(); });
  await([&] {
    return static_cast<bool>(count_of_sleeps(static_cast<Pid>(getpid()), static_cast<Pid>(parent.tid())));
  });
  EXPECT_THAT(read({on_thread(plain.tid()), on_thread(parent.tid())}).kernel_waits,
              ElementsAre(testing::Pair(parent.tid(), testing::ContainsRegex("clone|vfork"))));
}

TEST_F(Threads, TheMainThreadOfAGreenProgramIsFoundByItsWait) {
  std::array<pintrace_thread, 2> records{};
  const auto wait_as = [&](pintrace_thread& record) {
    const pintrace_wait wait{};
    __atomic_store_n(&record.wait, &wait, __ATOMIC_SEQ_CST);
    await_event(event, POLLIN);
    record.wait = nullptr;
  };
  const Sleeper other([&] { wait_as(records[1]); }, [&] { release(); });
  auto reading = std::async(std::launch::async, [&] {
    const auto pid = static_cast<Pid>(getpid());
    await([&] { return read_os_wait(pid, pid).value_or({}).fd == event.get(); });
    std::vector<Actor> actors;
    actors.reserve(records.size());
    for (const pintrace_thread& record : records) {
      const auto address = reinterpret_cast<Address>(&record);
      actors.push_back(
          {.key = address, .handle = address, .kind = WaitKind::lock, .activity = Activity::os_thread});
    }
    const Snapshot snapshot = read(actors, RuntimeKind::green);
    release();
    return snapshot.actors;
  });
  wait_as(records[0]);
  const std::vector<Actor> actors = reading.get();
  EXPECT_EQ(actors[0].duty, Duty::main);
  EXPECT_EQ(actors[1].duty, Duty::none);
  EXPECT_EQ(actors[1].own_tid, other.tid());
}

}  // namespace
}  // namespace pintrace
