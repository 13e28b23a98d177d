// What a trace learns of a port.
#include <gmock/gmock.h>

#include "diagnosis/history/port_history.hpp"

namespace pintrace::port_history_test {
namespace {

using namespace std::chrono_literals;

// It is checked every 2 s.
class TracedPort {
 public:
  void exchange(std::uint64_t received, std::uint64_t sent, int checks = 1) {
    for (; checks > 0; --checks) {
      const Port before = port;
      port.received += received;
      port.sent += sent;
      port.since_sent = sent > 0 ? 0s : 1h;
      check_since(before);
    }
  }
  void answer_client_after(Nanos wait) {
    Port before = port;
    before.clients = {{.id = 1, .turn = Turn::ours, .since_received = wait}};
    now_ += wait;
    check_since(before);
  }
  void check_since(const Port& before) { history_.learn(before, port, {now_ += 2s, 2s, 10s, is_outage}); }
  [[nodiscard]] PortHabit habit() const { return history_.habit(); }

  Port port{.connections = 1};
  bool is_outage = false;

 private:
  PortHistory history_;
  Nanos now_ = 1h;
};

TEST(PortHabits, AUsualWaitTakesThreeLongOnesOutsideAnOutageAndNeverGrows) {
  TracedPort traced;
  for (int count = 0; count < 3; ++count) traced.answer_client_after(1s);
  traced.is_outage = true;
  for (int count = 0; count < 3; ++count) traced.answer_client_after(15s);
  traced.is_outage = false;
  for (int count = 0; count < 2; ++count) traced.answer_client_after(25s);
  EXPECT_EQ(traced.habit().usual_wait, 0s);
  traced.answer_client_after(25s);
  EXPECT_EQ(traced.habit().usual_wait, 25s);
  for (int count = 0; count < 3; ++count) traced.answer_client_after(45s);
  EXPECT_EQ(traced.habit().usual_wait, 25s);
}

TEST(PortHabits, ToAnswerPromptlyTakesThreeChecksWithAnswers) {
  TracedPort traced;
  traced.exchange(100, 1000, 2);
  traced.exchange(0, 0, 5);
  EXPECT_FALSE(traced.habit().answers_promptly);
  traced.exchange(100, 1000);
  EXPECT_TRUE(traced.habit().answers_promptly);
}

TEST(PortHabits, OneThatOftenLeavesAClientWaitingDoesNotAnswerPromptly) {
  TracedPort traced;
  traced.port.clients = {{.id = 1, .turn = Turn::ours}};
  traced.exchange(100, 1000);
  traced.port.clients.clear();
  traced.exchange(100, 1000, 3);
  EXPECT_FALSE(traced.habit().answers_promptly) << "in 1 of 4 checks";
  traced.exchange(100, 1000);
  EXPECT_TRUE(traced.habit().answers_promptly) << "in 1 of 5";

  traced.is_outage = true;
  traced.port.clients = {{.id = 1, .turn = Turn::ours}};
  traced.exchange(100, 1000, 20);
  EXPECT_TRUE(traced.habit().answers_promptly) << "an outage changes nothing";
}

// It usually gets 1,000 bytes between two checks, and sends ten times as many.
TracedPort in_usual_state() {
  TracedPort traced;
  traced.exchange(1000, 10'000, 3);
  return traced;
}

Nanos mute_after(std::uint64_t received, std::uint64_t sent) {
  TracedPort traced = in_usual_state();
  traced.exchange(received, sent);
  return traced.habit().mute_for;
}

TEST(MutePorts, SendLessThanATwentiethOfWhatTheyUsedTo) {
  EXPECT_EQ(mute_after(1000, 499), 2s);
  EXPECT_EQ(mute_after(1000, 501), 0s);
}

TEST(MutePorts, AreNeitherOnlyPingedNorUploadedTo) {
  EXPECT_EQ(mute_after(0, 0), 0s);
  EXPECT_EQ(mute_after(99, 0), 0s);
  EXPECT_EQ(mute_after(101, 0), 2s);
  EXPECT_EQ(mute_after(1999, 0), 2s);
  EXPECT_EQ(mute_after(2001, 0), 0s);
}

TEST(MutePorts, NeverBecomeNormalAndEndWithTheFirstAnswers) {
  TracedPort traced = in_usual_state();
  traced.exchange(1000, 0, 500);
  EXPECT_EQ(traced.habit().mute_for, 1000s);
  traced.exchange(1000, 10'000);
  EXPECT_EQ(traced.habit().mute_for, 0s);
}

TEST(MutePorts, NeedThreeUsualChecksOutsideAnOutageToCompareWith) {
  TracedPort traced;
  traced.exchange(1000, 10'000, 2);
  traced.is_outage = true;
  traced.exchange(1000, 10'000, 5);
  traced.exchange(1000, 0);
  EXPECT_EQ(traced.habit().mute_for, 0s);
}

TEST(MutePorts, CannotBeToldWhileConnectionsComeAndGo) {
  TracedPort traced = in_usual_state();
  const Port before = traced.port;
  ++traced.port.connections;
  traced.port.received += 1000;
  traced.check_since(before);
  EXPECT_EQ(traced.habit().mute_for, 0s);
}

}  // namespace
}  // namespace pintrace::port_history_test
