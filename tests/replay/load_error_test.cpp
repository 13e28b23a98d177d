#include <gmock/gmock.h>

#include "system/kernel/load_log.hpp"

namespace pintrace {
namespace {

TEST(LoadErrors, NameTheirCauseAndTheReleaseOnlyIfItIsOld) {
  const auto text = [](int error, std::string_view log, const std::string& release) {
    return std::string(load_error(error, log, release).what());
  };
  constexpr std::string_view kRefusal =
      "libbpf: prog 'on_tick': BPF program load failed: Permission denied\n"
      "libbpf: prog 'on_tick': -- BEGIN PROG LOAD LOG --\n"
      "7: (79) r1 = *(u64 *)(r0 +8)\n"
      "R0 invalid mem access 'scalar'\n"
      "processed 8 insns (limit 1000000)\n"
      "-- END PROG LOAD LOG --\n"
      "libbpf: failed to load object 'tracer_bpf'\n";
  constexpr std::string_view kNoMap =
      "libbpf: map 'carriers': failed to create: Invalid argument(-22)\n"
      "libbpf: failed to load object 'tracer_bpf'\n";
  EXPECT_EQ(
      text(EACCES, kRefusal, "6.12.9"),
      "cannot load the BPF programs on Linux 6.12.9: the kernel's verifier refused on_tick: R0 invalid mem "
      "access 'scalar'; --verbose shows the details");
  EXPECT_EQ(text(EINVAL, kNoMap, "5.10.0-33"),
            "cannot load the BPF programs on Linux 5.10.0-33: map 'carriers': failed to create: Invalid "
            "argument(-22); pintrace needs Linux 6.1 or later");
  EXPECT_THAT(text(EINVAL, kNoMap, "6.10.1"), testing::Not(testing::HasSubstr("6.1 or later")));
  EXPECT_THAT(text(EMFILE, kNoMap, "6.1.0"), testing::HasSubstr("ulimit -n"));
  EXPECT_THAT(text(EPERM, "", "6.1.0"), testing::HasSubstr("run pintrace as root"));
}

}  // namespace
}  // namespace pintrace
