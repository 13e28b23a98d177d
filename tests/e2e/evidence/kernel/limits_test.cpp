#include "harness/own_group.hpp"
#include "reading.hpp"

namespace pintrace {
namespace {

class Limits : public KernelReading {
 protected:
  static std::vector<Limit> limits_of(const Child& target) {
    return read({}, RuntimeKind::python, target.pid()).limits;
  }
};

TEST_F(Limits, DescriptorsAreALimitOnceTheLastIsTaken) {
  Child target({"python3", "-uc", R"(
import os, resource
os.dup2(0, 100)
resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
while os.dup(0) < 38: pass
input("one left")
os.dup(0)
input("none left"))"});
  target.await_out("one left");
  EXPECT_THAT(limits_of(target), testing::IsEmpty());
  target.send_line();
  target.await_out("none left");
  EXPECT_THAT(limits_of(target), ElementsAre(testing::FieldsAre(LimitKind::descriptors, "ulimit -n", 40, 0)));
}

TEST_F(Limits, AGroupsPidsAreALimitOnceTheLastIsTaken) {
  const TestGroup group("", "pids");
  Child target(group.running({"sh", "-c", "echo ready; read line"}));
  target.await_out("ready");
  group.set("pids.max", "2");
  EXPECT_THAT(limits_of(target), testing::IsEmpty());
  group.set("pids.max", "1");
  EXPECT_THAT(limits_of(target), ElementsAre(testing::FieldsAre(LimitKind::pids, "pids.max", 1, 0)));
}

TEST_F(Limits, MemoryIsALimitOnceItHoldsThreadsBack) {
  const TestGroup group("", "memory");
  const std::string setting = group.is_version_1() ? "memory.limit_in_bytes" : "memory.high";
  constexpr std::uint64_t kMost = std::uint64_t{32} << 20U;
  group.set(setting, std::to_string(kMost));
  if (group.is_version_1()) group.set("memory.oom_control", "1");
  group.set(group.is_version_1() ? "memory.swappiness" : "memory.swap.max", "0");
  Child target(group.running({"python3", "-uc", "input('ready'); kept = b'x' * (200 << 20)"}));
  target.await_out("ready");
  EXPECT_THAT(limits_of(target), testing::IsEmpty());
  target.send_line();
  // Under memory.high, it sleeps in spells.
  std::vector<Limit> limits;
  await([&] { return !(limits = limits_of(target)).empty(); });
  EXPECT_THAT(limits, ElementsAre(testing::FieldsAre(LimitKind::memory, setting, kMost, 1)));
}

}  // namespace
}  // namespace pintrace
