// Work that waits for something other than a carrier.
#include <gmock/gmock.h>

#include "support/made_up_process.hpp"

namespace pintrace::stuck_work_test {
namespace {

using namespace made_up;

TEST(StuckWork, AnAnswerThatLiesUnreadIsNoDeadPeer) {
  for (const bool has_unread : {false, true}) {
    Process process;
    process.snapshot.descriptors[5] = {WaitKind::socket, "tcp 10.0.0.7:80", false, Turn::theirs, 1, {},
                                       has_unread};
    for (int count = 0; count < 3; ++count)
      process.actor(process.add_waiter({"ask"}, WaitKind::socket, 0)).fd = 5;
    EXPECT_EQ(judge(process).diagnosis.verdict, has_unread ? Verdict::healthy : Verdict::stuck);
  }
}

TEST(StuckWork, AllAtOnePlaceTimingOutIsNoProgressWhileMostWaitOn) {
  Process process;
  for (int count = 0; count < 30; ++count)
    process.actor(process.waits_for_permit({count < 10 ? "admit" : "enter"}, 64)).timed = true;
  for (const auto& [gone, verdict] : {std::pair(10, Verdict::stuck), {25, Verdict::contended}}) {
    const auto time_out = [count = gone](Snapshot& later, int /*number*/) {
      later.actors.erase(later.actors.begin(), later.actors.begin() + count);
    };
    EXPECT_EQ(judge({process.watch(2, time_out)}).diagnosis.verdict, verdict) << gone;
  }
}

}  // namespace
}  // namespace pintrace::stuck_work_test
