#include "formats/exports/profile_time.hpp"

#include <gmock/gmock.h>

#include "formats/exports/folded_writer.hpp"
#include "formats/exports/perf_script_writer.hpp"

namespace pintrace::profile_time_test {
namespace {

using namespace std::chrono_literals;

struct Text final : Output {
  void write(std::string_view bytes) override { text += bytes; }
  void flush() override {}
  std::string text;
};

Event event_on(std::uint32_t tid, EventType type, Nanos start, Nanos duration) {
  Event event;
  event.type = type;
  event.os_thread.tid = tid;
  event.start = start;
  event.duration = duration;
  event.stack = std::make_shared<const Stack>();
  return event;
}

Event sample_on(std::uint32_t tid, Nanos start, Nanos weight) {
  Event event = event_on(tid, EventType::pinned, start, 1ms);
  event.sample = {weight};
  return event;
}

TEST(ProfileTime, ARunHasWhatTheWaitsInsideItDoNot) {
  Event fault = event_on(1, EventType::blocked, 150ms, 25ms);
  fault.operation = Operation::page_fault;
  ProfileTime time;
  for (const Event& wait : {sample_on(1, 50ms, 7ms), sample_on(1, 110ms, 30ms), sample_on(2, 120ms, 9ms),
                            fault, sample_on(1, 301ms, 5ms)})
    EXPECT_EQ(time.of(wait), wait.weight());
  EXPECT_EQ(time.of(event_on(1, EventType::busy, 100ms, 200ms)), 145ms);
}

TEST(ProfileTime, AHeavySampleAlsoStandsForTheNextRuns) {
  ProfileTime time;
  time.of(sample_on(1, 10ms, 250ms));
  EXPECT_EQ(time.of(event_on(1, EventType::long_turn, 0ms, 100ms)), 0ms);
  EXPECT_EQ(time.of(event_on(2, EventType::long_turn, 0ms, 100ms)), 100ms);
  EXPECT_EQ(time.of(event_on(1, EventType::long_turn, 100ms, 200ms)), 50ms);
  EXPECT_EQ(time.of(event_on(1, EventType::long_turn, 300ms, 100ms)), 100ms);
}

TEST(ProfileTime, ARunOfHoursCountsOnce) {
  constexpr int kSeconds = 20'000;
  ProfileTime time;
  Event turn = event_on(1, EventType::long_turn, 0s, 1s);
  turn.provisional = true;
  EXPECT_EQ(time.of(turn), std::nullopt);
  for (int second = 1; second <= kSeconds; ++second) time.of(sample_on(1, second * 1s, 1s));
  EXPECT_EQ(time.of(event_on(1, EventType::long_turn, 0s, (kSeconds + 3) * 1s)), 3s);
}

TEST(ProfileTime, AFlameGraphOfALongTurnIsAsWideAsTheTurn) {
  Text output;
  FoldedWriter writer(output);
  writer.write(sample_on(1, 10ms, 80ms));
  writer.write(event_on(1, EventType::long_turn, 0ms, 100ms));
  writer.finish({});
  EXPECT_EQ(output.text, "[unknown];[long_turn: ] 20000\n[unknown];[sample: ] 80000\n");
}

TEST(ProfileTime, LightSamplesShareAnInterval) {
  Text output;
  PerfScriptWriter writer(output, 10ms);
  for (int count = 0; count < 8; ++count) writer.write(sample_on(1, count * 5ms, 2500us));
  writer.finish({});
  std::size_t written = 0;
  for (std::size_t at = 0; (at = output.text.find(" pintrace: ", at + 1)) != std::string::npos;) ++written;
  EXPECT_EQ(written, 2);
}

}  // namespace
}  // namespace pintrace::profile_time_test
