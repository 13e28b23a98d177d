// Bytes that lie unread on a connection that the process has opened.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::unread_messages_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Its one thread looks idle.
Service consumer(std::uint64_t unread, Nanos since_received) {
  Service service = Service::listening();
  service.add_thread({"consume"}, WaitKind::queue);
  service.snapshot.peers = {
      {.id = 1, .peer = "tcp 10.0.0.7:5672", .unread = unread, .since_received = since_received}};
  return service;
}

TEST(UnreadMessages, AreNeitherTlsTicketsNorAGreeting) {
  EXPECT_THAT(consumer(500, 1s).findings(), IsEmpty());
  EXPECT_THAT(consumer(500, 1h).findings(), IsEmpty());
}

TEST(UnreadMessages, PileUpIfTheyGrow) {
  const Dump dump = consumer(500, 1s).dump([](Snapshot& later) { later.peers[0].unread = 600; });
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck consume:7"));
  EXPECT_THAT(dump.diagnosis.sentence, HasSubstr("600 bytes from tcp 10.0.0.7:5672 lie unread"));
}

TEST(UnreadMessages, PileUpIfTheyAreManyAndStillArrive) {
  EXPECT_THAT(consumer(4095, 1s).findings(), IsEmpty());
  EXPECT_THAT(consumer(4096, 1s).findings(), ElementsAre("stuck consume:7"));
  EXPECT_THAT(consumer(4096, 1h).findings(), IsEmpty());
}

TEST(UnreadMessages, NeedNotArriveOnceTheyFillAWindow) {
  EXPECT_THAT(consumer(65'535, 1h).findings(), IsEmpty());
  EXPECT_THAT(consumer(65'536, 1h).findings(), ElementsAre("stuck consume:7"));
}

TEST(UnreadMessages, AreNoProblemIfTheyAreReadOrThePeerHasLeft) {
  const Service service = consumer(100'000, 1s);
  EXPECT_THAT(service.findings([](Snapshot& later) { ++later.peers[0].taken; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { later.peers[0].is_listened_to = true; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { later.peers[0].peer_has_left = true; }), IsEmpty());
}

TEST(UnreadMessages, BlameWorkBeforeAThreadThatLooksIdle) {
  Service service = consumer(100'000, 1s);
  service.add_query({"store"});
  EXPECT_THAT(service.findings(), ElementsAre("stuck store:7"));
}

}  // namespace
}  // namespace pintrace::unread_messages_test
