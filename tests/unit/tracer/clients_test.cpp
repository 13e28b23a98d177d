// Each way in which a port keeps clients waiting, and the healthy state that looks like it.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::clients_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(UnansweredClients, OneIsEnoughToMakeAWaitingThreadStuck) {
  Service service = Service::listening();
  service.add_query({"handle"});
  EXPECT_THAT(service.findings(), ElementsAre("waiting handle:7"));

  service.add_client();
  EXPECT_THAT(service.findings(others_get_answers), ElementsAre("stuck handle:7"));
  const Dump dump = service.dump();
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck handle:7"));
  ASSERT_EQ(dump.ports.size(), 1);
  EXPECT_EQ(dump.ports[0].waiting, 1);
  EXPECT_EQ(dump.ports[0].oldest, kLongAgo + kShortWatch);
  EXPECT_FALSE(dump.ports[0].answers_others);
  EXPECT_TRUE(service.dump(others_get_answers).ports.at(0).answers_others);
}

TEST(UnansweredClients, AreOwedStillWhenTheyHaveGivenUp) {
  Service service = Service::listening();
  service.add_query({"handle"});
  service.add_client().peer_has_left = true;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  EXPECT_EQ(service.dump().ports.at(0).gave_up, 1);
}

TEST(UnansweredClients, AreNoneOnAnIdleKeepAliveConnection) {
  Service service = Service::listening();
  service.port().connections = 1;
  service.add_thread({"handle"}, WaitKind::socket).fd = 5;
  service.snapshot.descriptors[5] = {
      .kind = WaitKind::socket, .name = "tcp", .inbound = true, .turn = Turn::theirs, .silence = kLongAgo};
  EXPECT_THAT(service.findings(), IsEmpty());
  EXPECT_EQ(service.dump().ports.at(0).waiting, 0);
}

TEST(UnansweredClients, AreNoneWhileBytesGoEitherWay) {
  Service service = Service::listening();
  service.add_sleeper({"handle"});
  service.add_client();
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  EXPECT_THAT(service.findings([](Snapshot& later) { ++later.ports[0].clients[0].sent; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { ++later.ports[0].clients[0].taken; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { later.ports[0].clients.clear(); }), IsEmpty());
}

TEST(UnansweredClients, WorkThatIsSlowButMovesIsStuckOnlyOnceTheyGiveUp) {
  Service service = Service::listening();
  service.add_query({"export_rows"});
  Connection& client = service.add_client();
  EXPECT_THAT(service.findings(bytes_pass), ElementsAre("waiting export_rows:7"));
  client.peer_has_left = true;
  EXPECT_THAT(service.findings(bytes_pass), ElementsAre("stuck export_rows:7"));
}

TEST(UnansweredClients, HaveALongPollIfItBeganLateButNotIfItKeepsWaking) {
  Service service = Service::listening();
  service.add_client();
  Actor& handler = service.add_timed_thread({"handle"}, WaitKind::condition, 1min, kLongAgo - 3s);
  EXPECT_THAT(service.findings(), IsEmpty());
  handler.timeout = {};
  EXPECT_THAT(service.findings(), IsEmpty());
  handler.age = 500ms;
  EXPECT_THAT(findings_of(judge({service.watch_for(10s)})), ElementsAre("stuck handle:7"));
}

TEST(UnansweredClients, AThreadThatRunsThroughoutIsTheCulprit) {
  Service service = Service::listening();
  service.add_thread({"match"}, WaitKind::running, 0s);
  EXPECT_THAT(service.findings(), IsEmpty());
  service.add_client();
  EXPECT_THAT(findings_of(judge({service.watch_for(850ms)})), ElementsAre("stuck match:7"));
  EXPECT_THAT(findings_of(judge({service.watch_for(849ms)})), ElementsAre("unknown match:7"));
}

TEST(UnansweredClients, WithNoThreadInSightAreNoAllClear) {
  Service service = Service::listening();
  service.add_client();
  EXPECT_THAT(service.findings(), ElementsAre("waiting"));
  service.add_sleeper({"start"}).duty = Duty::main;
  EXPECT_THAT(service.findings(), ElementsAre("waiting")) << "the main thread only keeps the program alive";
}

TEST(UnansweredClients, MayWaitForAChildProcessWhoseProgressIsNotSeen) {
  Service service = Service::listening();
  service.add_thread({"handle"}, WaitKind::future);
  service.add_client();
  service.add_thread({"start"}, WaitKind::child, 1h).duty = Duty::main;
  EXPECT_THAT(service.findings(), ElementsAre("waiting handle:7"));
  service.port().clients[0].peer_has_left = true;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

TEST(Handlers, AreThoseThatFellAsleepAsTheRequestsCame) {
  Service service = Service::listening();
  for (int count = 0; count < 5; ++count) service.add_thread({"audit"}, WaitKind::future, 20s);
  service.add_thread({"handle"}, WaitKind::future, 30s);
  service.add_client(30s);
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7", "waiting audit:7"));
}

TEST(Handlers, FallAsleepNeitherBeforeTheRequestNorLongAfter) {
  const auto findings_at = [](Nanos age) {
    Service service = Service::listening();
    service.add_sleeper({"handle"}, age);
    service.add_client(30s);
    return service.findings();
  };
  EXPECT_THAT(findings_at(30'251ms), ElementsAre("waiting"));
  EXPECT_THAT(findings_at(30'250ms), ElementsAre("stuck handle:7"));
  EXPECT_THAT(findings_at(29'000ms), ElementsAre("stuck handle:7"));
  EXPECT_THAT(findings_at(28'999ms), ElementsAre("waiting"));
}

TEST(Handlers, WithoutAgesAreAboutAsManyAsTheClients) {
  const auto findings_with = [](int threads, int clients) {
    Service service = Service::listening();
    for (; threads > 0; --threads) service.add_sleeper({"handle"}, 0s);
    for (; clients > 0; --clients) service.add_client();
    return service.findings();
  };
  EXPECT_THAT(findings_with(10, 21), ElementsAre("waiting"));
  EXPECT_THAT(findings_with(10, 20), ElementsAre("stuck handle:7"));
  EXPECT_THAT(findings_with(20, 10), ElementsAre("stuck handle:7"));
  EXPECT_THAT(findings_with(21, 10), ElementsAre("waiting"));
}

Service long_poll(Nanos timeout, Nanos age = kLongAgo, WaitKind kind = WaitKind::future) {
  Service service = Service::listening();
  service.add_timed_thread({"handle"}, kind, timeout, age);
  service.add_client(age);
  return service;
}

TEST(LongPolls, WaitForNewsForUpToFiveMinutes) {
  for (const WaitKind kind : {WaitKind::future, WaitKind::condition, WaitKind::queue, WaitKind::latch}) {
    SCOPED_TRACE(name_of(kind));
    EXPECT_THAT(long_poll(5min, kLongAgo, kind).findings(), IsEmpty());
    EXPECT_THAT(long_poll(5min + 1ms, kLongAgo, kind).findings(), ElementsAre("stuck handle:7"));
  }
  EXPECT_THAT(long_poll(1min, kLongAgo, WaitKind::sleep).findings(), ElementsAre("stuck handle:7"));
}

TEST(LongPolls, AreNoneIfTheClientHasWaitedLongerOrHasLeft) {
  EXPECT_THAT(long_poll(1min, 61s).findings(), IsEmpty());
  EXPECT_THAT(long_poll(1min, 61s + 1ms).findings(), ElementsAre("stuck handle:7"));
  Service service = long_poll(1min);
  service.port().clients[0].peer_has_left = true;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

TEST(LongPolls, HideNoHangBesideThem) {
  Service service = long_poll(1min);
  service.add_query({"checkout"}, 20s);
  service.add_client(20s);
  EXPECT_THAT(service.findings(), ElementsAre("stuck checkout:7"));
}

TEST(LongPolls, WithoutATimeoutTakeTheUsersWord) {
  Service service = Service::listening();
  const Actor& handler = service.add_thread({"handle"}, WaitKind::future);
  service.add_client();
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  service.edit_place(handler).is_allowed = true;
  EXPECT_THAT(service.findings(), IsEmpty());
}

TEST(UnacceptedClients, BlameTheWorkThatStandsStill) {
  Service service = Service::listening();
  service.add_query({"handle"});
  service.queue_clients(3);
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  EXPECT_EQ(service.dump().ports.at(0).unaccepted, 3);
}

TEST(UnacceptedClients, NeedNoThreadToBlame) {
  Service service = Service::listening();
  service.port().is_listened_to = false;
  service.queue_clients(1);
  EXPECT_THAT(service.findings(), ElementsAre("stuck"));
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("no thread accepts connections"));
}

TEST(UnacceptedClients, MayBeOldInAQueueThatIsOnlySlow) {
  Service service = Service::listening();
  service.add_query({"handle"}, 2s);
  service.queue_clients(50);
  EXPECT_THAT(service.findings(), ElementsAre("unknown handle:7")) << "the handler's wait is young";
  const auto serve_one = [](Snapshot& later) {
    bytes_pass(later);
    ++later.ports[0].first_in_queue;
  };
  EXPECT_THAT(service.findings(serve_one), IsEmpty());
}

TEST(UnreadRequests, AreOwedUnlessOthersGetAnswers) {
  Service service = Service::listening();
  service.add_client().unread = 80;
  EXPECT_THAT(service.findings(), ElementsAre("stuck"));
  EXPECT_THAT(service.findings(others_get_answers), IsEmpty());
  service.add_query({"handle"}, 1min);
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

TEST(UnreadRequests, OfClientsThatHaveLeftMayOnlyBeSocketsThatWereNotClosed) {
  Service service = Service::listening();
  Connection& client = service.add_client();
  client.unread = 80;
  client.peer_has_left = true;
  EXPECT_THAT(service.findings(), IsEmpty());
  service.add_query({"handle"}, 1min);
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

// Over TLS, the server's tickets follow the first request, so it seems to have answered.
TEST(UnattendedClients, AreOwedIfWorkStoppedAsWeLastSpoke) {
  Service service = Service::listening();
  Connection& client = service.add_client();
  client.turn = Turn::theirs;
  client.sent = 500;
  client.since_sent = kLongAgo;
  service.add_sleeper({"send_events"});
  EXPECT_THAT(service.findings(), IsEmpty()) << "a stream of events";
  service.add_thread({"audit"}, WaitKind::future, 20s);
  EXPECT_THAT(service.findings(), ElementsAre("waiting audit:7"));
  service.add_query({"handle"});
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7", "waiting audit:7"));
}

Service loop_with_client() {
  Service service = Service::listening();
  service.snapshot.loads = {Load::of_loop(SchedulerKind::asyncio, 0, /*is_idle=*/true)};
  service.add_client().is_listened_to = true;
  return service;
}

TEST(ClientsOfALoop, AreOwedIfATaskHasStoodStillSince) {
  Service service = loop_with_client();
  EXPECT_THAT(service.findings(), IsEmpty()) << "it may be a long poll, or an idle HTTP/2 connection";
  Actor& task = service.actor(service.add_waiter({"handle"}, WaitKind::future, 0));
  task.age = kLongAgo;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  task.timed = true;
  task.timeout = 1min;
  EXPECT_THAT(service.findings(), IsEmpty()) << "a long poll";
}

TEST(ClientsOfALoop, WithoutATaskAreOwedIfThePortUsedToAnswerThemPromptly) {
  Service service = loop_with_client();
  service.port().habit.answers_promptly = true;
  EXPECT_THAT(service.findings(), IsEmpty()) << "it has never answered this client";
  service.port().clients[0].sent = 200;
  EXPECT_THAT(service.findings(), ElementsAre("stuck"));
  EXPECT_THAT(service.findings(others_get_answers), IsEmpty());
  service.port().habit.answers_promptly = false;
  EXPECT_THAT(service.findings(), IsEmpty());
}

TEST(ClientsOfALoop, AreOwedIfThePortHasGoneMute) {
  Service service = Service::listening();
  service.port().habit.mute_for = 10s - 1ms;
  EXPECT_THAT(service.findings(), IsEmpty());
  service.port().habit.mute_for = 10s;
  EXPECT_THAT(service.findings(), ElementsAre("stuck"));
}

TEST(ClientsOfALoop, AreNoAllClearIfAllHaveAskedAgainAndThereAreTooFewTasks) {
  Service service = loop_with_client();
  service.actor(service.add_waiter({"report"}, WaitKind::sleep, 0)).timed = true;
  service.port().clients[0].sent = 200;
  EXPECT_THAT(service.findings(), IsEmpty());
  Connection& second = service.add_client();
  second.is_listened_to = true;
  second.sent = 200;
  EXPECT_THAT(service.findings(), ElementsAre("waiting"));
  EXPECT_THAT(service.findings(others_get_answers), IsEmpty());
}

}  // namespace
}  // namespace pintrace::clients_test
