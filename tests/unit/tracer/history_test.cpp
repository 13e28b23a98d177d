// What a trace learns of waits, and the ages that it carries from one check to the next.
#include <gmock/gmock.h>

#include "diagnosis/history/history.hpp"
#include "support/made_up_service.hpp"

namespace pintrace::history_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;

constexpr Nanos kBetweenChecks = 2s;

std::array<Clustering, 2> pair_of(const ProcessEvidence& evidence) {
  return {Clustering(evidence.snapshots[0], evidence), Clustering(evidence.snapshots[1], evidence)};
}

class Trace {
 public:
  // The service has run since the last check, for as long as its first thread has waited.
  void check(Service service, const Service::Meanwhile& meanwhile, bool is_outage = false) {
    service.start.began = now_ + (service.snapshot.actors.empty() ? 0s : service.actor(1).age);
    const ProcessEvidence evidence = service.watch_for(kBetweenChecks, meanwhile);
    now_ = evidence.snapshots.back().time;
    history_.learn(pair_of(evidence), evidence.stuck_after, is_outage);
  }
  void see_queries_end(std::initializer_list<Nanos> lengths, bool is_outage = false) {
    for (const Nanos length : lengths) check(querying(length), bytes_pass, is_outage);
  }

  [[nodiscard]] Snapshot recall(const Service& service) const {
    Snapshot snapshot = service.snapshot;
    history_.add_habits(snapshot);
    return snapshot;
  }
  [[nodiscard]] Nanos usual_wait(const Code& code = {"query"}) const {
    return recall(querying(1s, code)).places.back()->usual_wait;
  }

  static Service querying(Nanos age, const Code& code = {"query"}) {
    Service service;
    service.add_query(code, age);
    return service;
  }

 private:
  History history_;
  Nanos now_ = 1h;
};

TEST(UsualWaits, AreTheShortestOfThreeInARowAtOnePlace) {
  Trace trace;
  trace.see_queries_end({30s, 20s});
  EXPECT_EQ(trace.usual_wait(), 0s);
  trace.see_queries_end({25s});
  EXPECT_EQ(trace.usual_wait(), 20s);
  EXPECT_EQ(trace.usual_wait({"query", 8}), 0s);
}

TEST(UsualWaits, AreNotLearnedFromManyThatEndTogether) {
  Trace trace;
  Service service;
  for (int count = 0; count < 10; ++count) service.add_query({"query"});
  trace.check(service, bytes_pass);
  EXPECT_EQ(trace.usual_wait(), 0s);
}

TEST(UsualWaits, AreNotLearnedFromAWaitThatGoesOnOrFromAnOutage) {
  Trace trace;
  for (int count = 0; count < 5; ++count) trace.check(Trace::querying(20s), {});
  trace.see_queries_end({20s, 20s, 20s}, /*is_outage=*/true);
  trace.see_queries_end({30s, 30s});
  EXPECT_EQ(trace.usual_wait(), 0s);
  trace.see_queries_end({30s});
  EXPECT_EQ(trace.usual_wait(), 30s);
}

TEST(UsualWaits, NeverGrow) {
  Trace trace;
  trace.see_queries_end({12s, 12s, 12s, 20s, 20s, 20s, 39s, 39s, 39s});
  EXPECT_EQ(trace.usual_wait(), 12s);
}

TEST(UsualWaits, AreLongEnoughToMatterAndNoLongerThanALongPoll) {
  const auto learned_from = [](Nanos length) {
    Trace trace;
    trace.see_queries_end({length, length, length});
    return trace.usual_wait();
  };
  EXPECT_EQ(learned_from(8s - 1ms), 0s);
  EXPECT_EQ(learned_from(8s), 8s);
  EXPECT_EQ(learned_from(5min), 5min);
  EXPECT_EQ(learned_from(5min + 1ms), 0s);
}

TEST(BoundedHistory, KeepsOnlySoManyPlaces) {
  Service service;
  for (int line = 1; line <= 1030; ++line) service.add_query({"query", line});
  Trace trace;
  for (int count = 0; count < 3; ++count) trace.check(service, bytes_pass);
  EXPECT_EQ(std::ranges::count(trace.recall(service).places, kLongAgo, &Place::usual_wait), 1024);
}

TEST(BoundedHistory, KeepsOnlySoManyPortsAndForgetsThoseThatClose) {
  const auto with_ports = [](int first, int count) {
    Service service;
    for (int port = first; port < first + count; ++port)
      service.snapshot.ports.push_back({.address = "tcp 0.0.0.0:" + std::to_string(port), .sent = 1});
    return service;
  };
  const auto all_answer = [](Snapshot& later) {
    for (Port& port : later.ports) port.since_sent = 0s;
  };
  Trace trace;
  const auto count_known = [&](const Service& service) {
    return std::ranges::count_if(trace.recall(service).ports,
                                 [](const Port& port) { return port.habit.answers_promptly; });
  };
  const Service many = with_ports(8000, 70), others = with_ports(9000, 5);
  for (int count = 0; count < 3; ++count) trace.check(many, all_answer);
  EXPECT_EQ(count_known(many), 64);
  for (int count = 0; count < 3; ++count) trace.check(others, all_answer);
  EXPECT_EQ(count_known(many), 0);
  EXPECT_EQ(count_known(others), 5);
}

Snapshot with_carried_ages(const Service& service, const Service::Meanwhile& meanwhile = {}) {
  ProcessEvidence evidence = service.watch_for(kBetweenChecks, meanwhile);
  carry_ages(pair_of(evidence), evidence.snapshots.back());
  return evidence.snapshots.back();
}

TEST(CarriedAges, AddUpForAsLongAsAWaitLasts) {
  Service service;
  service.add_thread({"collect"}, WaitKind::future, 5s);
  const auto has_no_clock = [](Snapshot& later) { later.actors[0].age = 0s; };
  EXPECT_EQ(with_carried_ages(service, has_no_clock).actors[0].age, 7s);
  const auto waits_anew = [](Snapshot& later) {
    later.actors[0].age = 0s;
    ++later.actors[0].stamp;
  };
  EXPECT_EQ(with_carried_ages(service, waits_anew).actors[0].age, 0s);
  const auto knows_better = [](Snapshot& later) { later.actors[0].age = 1h; };
  EXPECT_EQ(with_carried_ages(service, knows_better).actors[0].age, 1h);
}

TEST(CarriedAges, AreNoneForAThreadThatRunsOrSleepsInALoop) {
  Service service;
  service.add_thread({"compute"}, WaitKind::running, 0s);
  service.add_sleeper({"report"}, 0s);
  const Snapshot later = with_carried_ages(service);
  EXPECT_EQ(later.actors[0].age, 0s);
  EXPECT_EQ(later.actors[1].age, 0s);
}

TEST(CarriedAges, StandInForTheClocksThatAUnixSocketLacks) {
  Service service = Service::listening();
  service.add_client(5s);
  service.queue_clients(1, 6s);
  const auto port_after = [&](bool has_moved) {
    const Snapshot carried = with_carried_ages(service, [&](Snapshot& later) {
      Port& port = later.ports[0];
      port.oldest_unaccepted = port.clients[0].since_received = std::nullopt;
      if (!has_moved) return;
      ++port.first_in_queue;
      port.clients[0].turn = Turn::theirs;
    });
    return carried.ports[0];
  };
  EXPECT_EQ(port_after(false).clients[0].since_received, 7s);
  EXPECT_EQ(port_after(false).oldest_unaccepted, 8s);
  EXPECT_EQ(port_after(true).clients[0].since_received, std::nullopt);
  EXPECT_EQ(port_after(true).oldest_unaccepted, std::nullopt);
}

}  // namespace
}  // namespace pintrace::history_test
