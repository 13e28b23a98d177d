#include <dlfcn.h>

#include "fixture.hpp"

namespace {

using green::Class;
using green::ClassLoader;
using green::ClassState;

TEST_ON_CARRIERS(Classes);

TEST_P(Classes, OneThreadInitializesAndTheOthersSeeItsWork) {
  int runs = 0;
  Class config("Config", [&] {
    config.ensure_initialized();
    EXPECT_EQ(config.state(), ClassState::initializing);
    green::sleep_for(2ms);
    ++runs;
  });
  run_together(20, [&](int) {
    config.ensure_initialized();
    EXPECT_EQ(runs, 1);
  });
}

TEST_P(Classes, AWaiterIsPinnedAndDeafToInterrupts) {
  Class slow("Slow", [] { green::park(); });
  const OsThread initializer([&] { slow.ensure_initialized(); });
  await_state(initializer.handle(), ThreadState::waiting);
  const Thread waiter = spawn([&] {
    slow.ensure_initialized();
    EXPECT_EQ(slow.state(), ClassState::initialized);
    EXPECT_TRUE(green::clear_interrupt());
  });
  await_state(waiter, ThreadState::waiting);
  EXPECT_TRUE(waiter.is_mounted());
  waiter.interrupt();
  EXPECT_FALSE(waiter.join_until(1ms));
  initializer.handle().unpark();
  waiter.join();
}

TEST_P(Classes, TheSuperclassGoesFirst) {
  std::vector<std::string> order;
  Class base("Base", [&] { order.emplace_back("Base"); });
  Class middle("Middle", {}, &base);
  Class derived("Derived", [&] { order.emplace_back("Derived"); }, &middle);
  run_together(4, [&](int) { derived.ensure_initialized(); });
  EXPECT_THAT(order, ElementsAre("Base", "Derived"));
}

TEST_P(Classes, AFailureLeavesTheClassAndItsSubclassErroneousForAll) {
  Class broken("Broken", [] {
    green::park();
    throw std::range_error("the cause");
  });
  Class derived("Derived", [] { ADD_FAILURE(); }, &broken);
  const OsThread initializer([&] { EXPECT_THROW(derived.ensure_initialized(), std::range_error); });
  await_state(initializer.handle(), ThreadState::waiting);
  const Thread waiter = spawn([&] { broken.ensure_initialized(); });
  await_state(waiter, ThreadState::waiting);
  initializer.handle().unpark();
  EXPECT_EQ(refusal([&] { waiter.join(); }), Errc::class_erroneous);
  EXPECT_EQ(refusal([&] { derived.ensure_initialized(); }), Errc::class_erroneous);
}

TEST(ClassLoaders, NeverReuseAnId) {
  ClassLoader loader;
  const std::uint64_t first = loader.define("Plugin").id();
  EXPECT_EQ(refusal([&] { loader.define("Plugin"); }), Errc::invalid_argument);
  loader.unload();
  EXPECT_EQ(loader.find("Plugin"), nullptr);
  EXPECT_GT(loader.define("Plugin").id(), first);
}

TEST(ClassLoaders, RefuseToUnloadAClassInUse) {
  ClassLoader loader;
  Class& base =
      loader.define("Base", [&] { EXPECT_EQ(refusal([&] { loader.unload(); }), Errc::class_in_use); });
  loader.define("Own", {}, &base).ensure_initialized();
  ClassLoader child;
  child.define("Foreign", {}, &base);
  EXPECT_EQ(refusal([&] { loader.unload(); }), Errc::class_in_use);
  EXPECT_EQ(loader.find("Base"), &base);
  child.unload();
  loader.unload();
}

TEST(ClassLoaders, CloseTheirPlugins) {
  ClassLoader loader;
  EXPECT_EQ(refusal([&] { loader.load_plugin("/no/such/plugin.so"); }), Errc::plugin_failed);
  loader.load_plugin(ALPHA_PLUGIN);
  ASSERT_NE(loader.find("alpha"), nullptr);
  loader.find("alpha")->ensure_initialized();
  loader.unload();
  EXPECT_EQ(dlopen(ALPHA_PLUGIN, RTLD_NOW | RTLD_NOLOAD), nullptr);
}

}  // namespace
