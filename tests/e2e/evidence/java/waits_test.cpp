#include "java_reading.hpp"

namespace {

using namespace pintrace;
using namespace std::chrono_literals;

using JavaWaiting = JavaReading;

TEST_P(JavaWaiting, LibrariesTellWhatAWaitIsFor) {
  read("Waits", {"guava", "netty-common", "netty-buffer", "netty-transport"});
  for (const char* name :
       {"executor", "timer", "wheel", "netty", "Finalizer", "Reference Handler", "Common-Cleaner"})
    EXPECT_TRUE(place_of(name).awaits_work) << name;
  for (const char* name : {"job", "timer's job", "main", "guava"})
    EXPECT_FALSE(place_of(name).awaits_work) << name;
  EXPECT_EQ(thread("guava").kind, WaitKind::future);
  EXPECT_EQ(thread("promise").kind, WaitKind::future);
  EXPECT_THAT(place_of("promise").stack->frames.at(place_of("promise").call_depth).function,
              HasSubstr("Waits."));
  EXPECT_EQ(thread("closing").kind, WaitKind::condition);
  EXPECT_EQ(thread("child").kind, WaitKind::child);
  EXPECT_EQ(thread("file lock").kind, WaitKind::file_lock);
  for (const char* name : {"until", "wait", "read", "guava"}) EXPECT_TRUE(thread(name).timed) << name;
  for (const char* name : {"endless read", "promise"}) EXPECT_FALSE(thread(name).timed) << name;
  EXPECT_EQ(thread("main").duty, Duty::main);
  EXPECT_EQ(std::ranges::count(snapshot.actors, Duty::none, &Actor::duty) + 1, std::ssize(snapshot.actors));
}

TEST_P(JavaWaiting, AShutdownLeadsToItsHook) {
  read("Ending");
  const Actor& ending = thread("DestroyJavaVM");
  EXPECT_EQ(ending.duty, Duty::shutdown);
  EXPECT_EQ(snapshot.resources.at(ending.resource).holder.actor, thread("hook").key);
  EXPECT_EQ(std::ranges::count(snapshot.actors, Duty::main, &Actor::duty), 0);
}

ON_EACH_JDK(JavaWaiting);

}  // namespace
