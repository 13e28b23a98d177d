// Other C libraries, and kernels that have less.
#include <sstream>

#include "hangs/dumping.hpp"
#include "support/production.hpp"
#include "system/kernel/bpf_kernel.hpp"
#include "system/process/c_library.hpp"
#include "system/process/proc.hpp"

namespace {

class CLibrary : public Tracing, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Tracing::SetUp();
    if (Child({"sh", "-c", "command -v " + compiler()}).finish() != 0)
      skip_test("this test needs " + compiler() + "; run scripts/install-deps.sh test");
  }
  static std::string compiler() { return GetParam() == "musl" ? "musl-gcc" : "gcc"; }
};
INSTANTIATE_TEST_SUITE_P(On, CLibrary, testing::Values("glibc", "musl"),
                         [](const auto& one) { return one.param; });

TEST_P(CLibrary, AKeyFoundInTheOldestThreadsHoldsForLaterOnes) {
  using namespace pintrace;
  const std::string source = SOURCE_DIR "/tests/e2e/production/targets/keyed_threads.c";
  run({compiler(), "-shared", "-fPIC", "-DLIBRARY", source, "-o", scratch / "library.so"});
  run({compiler(), "-pthread", source, "-o", scratch / "program"});
  Child target({scratch / "program", scratch / "library.so"});
  target.await_out("ready");
  std::istringstream numbers(target.out());
  Address parker = 0, parker_size = 0;
  numbers >> parker >> parker_size;
  std::vector<KeyedThread> threads;
  for (KeyedThread thread; numbers >> thread.pthread >> thread.value;) threads.push_back(thread);

  const auto pid = static_cast<Pid>(target.pid());
  const LiveMemory memory(pid);
  const std::vector<Address> pointers =
      BpfKernel({.busy_threshold = std::chrono::hours(1), .layouts = 0}).thread_pointers_of(pid);
  const auto key = find_thread_key(memory, std::span(threads).first(2), pointers);
  ASSERT_TRUE(key);
  std::vector<Address> found, wanted;
  for (const Address pointer : pointers)
    found.push_back(memory.require(memory.require(pointer + static_cast<Address>(key->values)) + key->place));
  std::ranges::transform(threads, std::back_inserter(wanted), &KeyedThread::value);
  EXPECT_THAT(found, testing::UnorderedElementsAreArray(wanted));

  std::swap(threads[1].value, threads[2].value);
  EXPECT_FALSE(find_thread_key(memory, std::span(threads).first(3), pointers))
      << "the others do not confirm it";

  using Words32 = std::array<std::uint32_t, MutexWithConditions::kMostWords>;
  const auto shape = MutexWithConditions::at_start_of(memory.require<Words32>(parker));
  ASSERT_TRUE(shape);
  EXPECT_EQ(shape->size, parker_size);
  EXPECT_FALSE(MutexWithConditions::at_start_of(memory.require<Words32>(parker + 16)));
}

TEST_P(CLibrary, EachPinOfAProgramWithProbesIsShown) {
  // musl's compiler knows no other headers than its own.
  for (const char* header : {"sdt.h", "sdt-config.h"}) {
    const std::string folder = "/usr/include/" + lines_of(run({"gcc", "-print-multiarch"})).at(0);
    copy_to((std::filesystem::exists(folder + "/sys/sdt.h") ? folder : "/usr/include") + "/sys/" + header,
            scratch / "sys/" + header);
  }
  compile_plain_c({compiler(), "-I" + scratch / ""}, scratch / "program");
  const Trace trace = trace_command({scratch / "program"});
  ASSERT_EQ(trace.events.size(), 3);
  EXPECT_THAT(functions_of(trace.events[0]), testing::IsSupersetOf({"wait_for_disk", "main"}));
}

using FewestFeatures = Jvms;

TEST_F(FewestFeatures, StillGiveEventsAndPeers) {
  setenv("PINTRACE_FEWEST_FEATURES", "1", 1);
  EXPECT_EQ(trace_command({PLAIN_C}).events.size(), 3);
  Child blocked(java(25, "Incidents") + Words{"poll"}), waiting({JAMS, "dead-peer"});
  EXPECT_THAT(expect_verdict(blocked, "starved")["diagnosis"], HasSubstr("blocked in"));
  EXPECT_THAT(expect_verdict(waiting, "stuck")["diagnosis"], HasSubstr("tcp 127.0.0.1:"));
  unsetenv("PINTRACE_FEWEST_FEATURES");
}

}  // namespace
