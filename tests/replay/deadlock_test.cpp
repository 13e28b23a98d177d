// Real deadlocks, read from saved memory in which reads go wrong.
#include <random>

#include "e2e/harness/child.hpp"
#include "runtimes/event_basics.hpp"
#include "runtimes/list/all_runtimes.hpp"
#include "sinks.hpp"
#include "support/dump_of_reader.hpp"
#include "support/replayed_kernel.hpp"
#include "support/saved.hpp"

namespace pintrace {
namespace {

// The sanitizers make each reading many times slower, so they take a sample of the reads.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::size_t kReadsPerStep = 29;
#else
constexpr std::size_t kReadsPerStep = 1;
#endif

// The memory of a deadlocked program that is gone.
class SavedDeadlock {
 public:
  SavedDeadlock(const Words& command, capture_runtime runtime)
      : runtime_(*runtimes_[runtime]), kind_(static_cast<RuntimeKind>(runtime)) {
    Child target(command);
    target.await_out("stuck");
    const auto pid = static_cast<Pid>(target.pid());
    view_ = {pid, read_address_space(pid), std::make_shared<LiveMemory>(pid)};
    // Its pages are saved one by one, so it must stand still.
    target.suspend();
    view_.live = memory = std::make_shared<SavedMemory>(pid);
    attach();
    read();
    memory->seal();
  }

  void attach() {
    attachment = runtime_.attach(view_, kernel_);
    attachment->add_code(view_);
    reader_ = attachment->thread_reader(view_);
  }

  // The kernel has seen no carrier held, so only the threads' memory stands between it and `healthy`.
  Dump read() { return dump_of_reader(reader_, kind_); }

  std::vector<Address> addresses_read() {
    std::vector<Address> addresses;
    memory->set_fault([&](Address address, std::span<std::byte> bytes) {
      addresses.push_back(address);
      return bytes.size();
    });
    EXPECT_EQ(read().diagnosis.verdict, Verdict::deadlocked);
    memory->set_fault({});
    return addresses;
  }

  std::shared_ptr<SavedMemory> memory;

 private:
  ReplayedKernel kernel_;
  Runtimes runtimes_ = all_runtimes();
  Runtime& runtime_;
  RuntimeKind kind_;
  ProcessView view_;
  std::unique_ptr<ThreadReader> reader_;

 public:
  std::unique_ptr<Attachment> attachment;
};

// Returns how many bytes count as read.
std::size_t spoil(std::span<std::byte> bytes, std::mt19937_64& random) {
  const auto way = random() % 4;
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    const std::span<std::byte> word = bytes.subspan(at, std::min<std::size_t>(8, bytes.size() - at));
    if (way >= 2 && bytes.size() > 8 && random() % 16 != 0) continue;
    const std::uint64_t value = way % 2 == 0 ? 0 : random();
    std::memcpy(word.data(), &value, word.size());
  }
  return bytes.size();
}

void expect_no_all_clear(SavedDeadlock& deadlock) {
  const std::vector<Address> addresses = deadlock.addresses_read();
  ASSERT_GT(addresses.size(), 20);
  std::mt19937_64 random(1);
  std::map<Verdict, int> verdicts;
  const auto read_with = [&](const SavedMemory::Fault& fault, std::size_t which, std::string_view how) {
    deadlock.memory->set_fault(fault);
    const Dump dump = deadlock.read();
    ++verdicts[dump.diagnosis.verdict];
    EXPECT_GE(dump.diagnosis.verdict, Verdict::unknown)
        << how << " read " << which << ": " << dump.diagnosis.sentence;
  };
  std::set<Address> lost;
  for (std::size_t which = 0; which < addresses.size(); which += kReadsPerStep) {
    std::size_t count = 0;
    read_with(
        [&](Address, std::span<std::byte> bytes) {
          return count++ == which ? spoil(bytes, random) : bytes.size();
        },
        which, "corrupt");
    // A read that fails only once is simply made again, so this one fails from then on.
    if (!lost.insert(addresses[which]).second && which % 4 != 0) continue;
    count = 0;
    read_with(
        [&](Address address, std::span<std::byte> bytes) {
          return count++ >= which && address == addresses[which] ? 0 : bytes.size();
        },
        which, "failed");
  }
  std::cout << addresses.size() << " reads; " << verdicts[Verdict::deadlocked]
            << " runs said deadlocked, and " << verdicts[Verdict::unknown] << " unknown\n";
  EXPECT_GT(verdicts[Verdict::unknown], 0) << "the faults have an effect";
}

TEST(SavedDeadlocks, OfGreenThreadsGiveNoAllClearWhicheverReadGoesWrong) {
  SavedDeadlock deadlock({INCIDENTS, "monitors"}, RUNTIME_GREEN);
  EXPECT_THAT(deadlock.read().diagnosis.sentence,
              testing::ContainsRegex("^Deadlock: .*debit.*; change .*transfer"));
  expect_no_all_clear(deadlock);
}

class SavedJvm : public testing::Test {
 protected:
  // Nothing if the JDK is missing.
  std::unique_ptr<SavedDeadlock> save(const std::string& version, const std::string& collector) {
    const char* home = std::getenv(("JAVA" + version + "_HOME").c_str());
    if (home == nullptr || *home == '\0') {
      EXPECT_STRNE(std::getenv("CI"), "true") << "JDK " << version << " is missing";
      return nullptr;
    }
    run({home + std::string("/bin/javac"), "-J-XX:TieredStopAtLevel=1", "-d", scratch_ / "classes",
         std::string(SOURCE_DIR) + "/tests/e2e/java/Moving.java"});
    return std::make_unique<SavedDeadlock>(Words{home + std::string("/bin/java"), collector, "-Xmx64m",
                                                 "-Djdk.virtualThreadScheduler.parallelism=4", "-cp",
                                                 scratch_ / "classes", "Moving", "deadlock"},
                                           RUNTIME_HOTSPOT);
  }

  void check(const std::string& version, const std::string& collector) {
    const auto deadlock = save(version, collector);
    if (!deadlock) GTEST_SKIP() << "set JAVA" << version << "_HOME, or run scripts/test.sh";
    EXPECT_THAT(deadlock->read().diagnosis.sentence,
                testing::ContainsRegex("^Deadlock: .*packer.*; change Moving.takeBoth"));
    expect_no_all_clear(*deadlock);
  }

 private:
  Scratch scratch_;
};

TEST_F(SavedJvm, PinnedThreadsGiveNoAllClearWhicheverReadGoesWrong) { check("21", "-XX:+UseG1GC"); }
TEST_F(SavedJvm, UnmountedThreadsUnderZgcGiveNoAllClearWhicheverReadGoesWrong) { check("25", "-XX:+UseZGC"); }

TEST_F(SavedJvm, AMissingNameCostsOnlyWhatNeedsIt) {
  const auto deadlock = save("25", "-XX:+UseSerialGC");
  if (!deadlock) GTEST_SKIP() << "set JAVA25_HOME, or run scripts/test.sh";
  const auto rename = [&](std::string name) {
    const std::string old = name + '\0';
    name.back() = '?';
    ASSERT_GT(deadlock->memory->replace(old, name + '\0'), 0) << name;
  };
  // JDK 26 and later lack these.
  for (const char* name : {"_deopt_mh_handler_offset", "_stack_locker", "LM_LEGACY", "LockingMode"})
    rename(name);
  EXPECT_THAT(deadlock->read().diagnosis.sentence, testing::HasSubstr("change Moving.takeBoth"));

  rename("_scopes_data_offset");
  EXPECT_EQ(deadlock->read().diagnosis.verdict, Verdict::deadlocked);

  rename("_current_pending_monitor");
  const Dump dump = deadlock->read();
  EXPECT_EQ(dump.diagnosis.verdict, Verdict::unknown);
  EXPECT_THAT(dump.diagnosis.sentence,
              testing::HasSubstr("does not describe JavaThread::_current_pending_monitor"));
}

}  // namespace
}  // namespace pintrace
