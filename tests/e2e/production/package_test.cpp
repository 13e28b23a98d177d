#include "harness/tracing.hpp"

namespace {

using Package = Tracing;

TEST_F(Package, InstallsAndEveryPartOfItWorksWithoutTheCheckout) {
  const std::string source = SOURCE_DIR;
  Child script({"unshare", "--pid", "--mount-proc", "--kill-child", source + "/tests/package/deb.sh", source,
                BUILD_DIR});
  // Step by step, since together they can outlast one wait on a busy machine.
  for (const char* step : {"generated", "The main job", "The man page", "The unit"}) script.await_out(step);
  EXPECT_EQ(script.finish(), 0) << script.out() << script.err();
}

}  // namespace
