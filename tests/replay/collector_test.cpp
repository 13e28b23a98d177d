// The capture thread's loop and the reporter, from captures to sinks.
#include "session/capture/collector.hpp"

#include <algorithm>
#include <random>

#include "runtimes/green/green_decoder.hpp"
#include "sinks.hpp"
#include "support/replayed_kernel.hpp"
#include "support/saved.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

// One carrier, and one thread that queues for it.
const Load kOneBusyCarrier{.carriers = 1, .runnable = 1};

struct GatedReader final : ThreadReader {
  explicit GatedReader(Gate& its_gate) : gate(its_gate) {}
  Snapshot take_snapshot() override {
    gate.pass();
    return with_load();
  }
  Snapshot look_again(std::span<const Actor>) override { return with_load(); }
  static Snapshot with_load() {
    Snapshot snapshot;
    snapshot.loads = {kOneBusyCarrier};
    return snapshot;
  }
  Read<std::vector<Load>> read_loads() override { return std::vector{kOneBusyCarrier}; }
  Read<bool> is_unchanged(const Actor&, const Resource*) override { return true; }
  std::vector<std::string> read_names(std::span<const Actor* const>) override { return {}; }
  void wait(Nanos) override {}

  Gate& gate;
};

// Every process has it. Its captures are those of the green runtime.
struct PlainRuntime final : Runtime {
  struct InProcess final : Attachment {
    explicit InProcess(Gate& its_gate) : gate(its_gate) {}
    bool is_late() const override { return false; }
    FoundCarriers find_carriers() override { return {}; }
    Read<std::vector<Load>> read_loads() override { return std::vector{kOneBusyCarrier}; }
    bool copy_open_event(Capture&) override { return true; }
    std::optional<int> awaited_descriptor(const Capture&) override { return std::nullopt; }
    std::shared_ptr<Decoder> decoder() override { return std::make_shared<green::GreenDecoder>(); }
    std::unique_ptr<ThreadReader> thread_reader(const ProcessView&) const override {
      return std::make_unique<GatedReader>(gate);
    }

    Gate& gate;
  };

  explicit PlainRuntime(Gate& its_gate) : gate(its_gate) {}
  Match recognize(const ProcessView&) const override { return Match::yes; }
  std::unique_ptr<Attachment> attach(const ProcessView&, Kernel&) override {
    return std::make_unique<InProcess>(gate);
  }

  Gate& gate;
};

class Collecting : public testing::Test {
 protected:
  void start(std::size_t queue_bytes = Reporter::kMostQueuedBytes) {
    runtimes.push_back(std::make_unique<PlainRuntime>(reader_gate));
    dump_thread.emplace(reporter.emplace(sink, 100ms, OwnCode(), queue_bytes));
    collector.emplace(kernel, runtimes, Scope(), *reporter, *dump_thread);
    collector->processes().require(pid);
  }

  Summary finish() {
    Summary summary;
    collector->finish(summary);
    dump_thread->finish();
    reporter->finish();
    return summary;
  }

  // Real captures, as if this process had just had them.
  std::vector<Capture> saved_pins() const {
    std::vector<Capture> captures = load_captures(SOURCE_DIR "/tests/replay/saved/pins.captures");
    const std::uint64_t last = std::ranges::max(captures, {}, &Capture::end).header.end_ns;
    const auto shift = static_cast<std::uint64_t>(monotonic_now().count()) - last - 1;
    for (Capture& capture : captures) {
      capture.header.pid = pid;
      capture.header.start_ns += shift;
      capture.header.end_ns += shift;
    }
    return captures;
  }

  void send(std::vector<Capture> captures) {
    kernel.next.captures = std::move(captures);
    collector->collect({});
  }

  template <class Condition>
  void collect_until(Condition condition) {
    await([&] {
      collector->collect({});
      return condition();
    });
  }

  const Pid pid = static_cast<Pid>(getpid());
  Gate reader_gate;
  KeepingSink sink;
  ReplayedKernel kernel;
  Runtimes runtimes;
  std::optional<Reporter> reporter;
  std::optional<DumpThread> dump_thread;
  std::optional<Collector> collector;
};

TEST_F(Collecting, RealCapturesBecomeEventsInTheOrderOfTheirEnds) {
  start();
  std::vector<Capture> captures = saved_pins();
  ASSERT_EQ(captures.size(), 6);
  std::shuffle(captures.begin(), captures.end(), std::mt19937(1));
  // The first half arrives while the rest is still on its way.
  kernel.horizon = std::ranges::min(captures, {}, &Capture::end).end();
  send({captures.begin(), captures.begin() + 3});
  kernel.horizon.reset();
  send({captures.begin() + 3, captures.end()});
  const Summary summary = finish();

  EXPECT_EQ(summary.events, 6);
  EXPECT_EQ(summary.lost, 0);
  EXPECT_EQ(summary.carriers, 1);
  EXPECT_TRUE(std::ranges::is_sorted(sink.events, {}, &Event::end));
  std::vector<std::string> seen;
  for (const Event& event : sink.events) {
    EXPECT_EQ(event.id, seen.size() + 1);
    EXPECT_THAT(event.causes, ElementsAre(Cause::declared));
    seen.push_back(event.thread.name + " " + event.reason);
  }
  EXPECT_EQ(std::ranges::count(seen, "left Counted when pinned"), 3);
  EXPECT_EQ(std::ranges::count(seen, "right Counted when pinned"), 3);
}

TEST_F(Collecting, AFullQueueLosesEventsAndCountsThemButNeverAStallsDump) {
  start(/*queue_bytes=*/1);
  sink.gate.set_closed(true);
  const Capture pin = saved_pins().front();
  collect_until([&] {
    kernel.next.captures = {pin};
    return sink.gate.arrivals == 1;
  });
  send({pin});
  ASSERT_EQ(reporter->room(), 0);
  send({pin, pin, pin});

  kernel.hold(pid, 7, monotonic_now() - 2s);
  collect_until([&] { return reader_gate.arrivals > 0; });
  EXPECT_EQ(sink.written, 0) << "the process is read while the decoding thread is stuck";
  sink.gate.set_closed(false);
  EXPECT_GE(finish().lost, 3);
  ASSERT_EQ(sink.dumps.size(), 1);
  EXPECT_EQ(sink.dumps[0].diagnosis.verdict, Verdict::starved);
  EXPECT_EQ(sink.dumps[0].pins.at(0).os_thread.tid, 7);
  // The pin was announced and then ended, under the id that the dump has.
  EXPECT_EQ(std::ranges::count(sink.events, sink.dumps[0].pins[0].id, &Event::id), 2);
}

TEST_F(Collecting, EventsAreWrittenWhileADumpIsBeingTaken) {
  start();
  reader_gate.set_closed(true);
  kernel.hold(pid, 7, monotonic_now() - 2s);
  collect_until([&] { return reader_gate.arrivals > 0; });
  send(saved_pins());
  await([&] { return sink.written == 7; });
  EXPECT_EQ(sink.diagnosed, 0);
  reader_gate.set_closed(false);
  finish();
  EXPECT_EQ(sink.diagnosed, 1);
}

TEST_F(Collecting, AStallWaitsForTheLastDumpOfItsProcess) {
  start();
  reader_gate.set_closed(true);
  for (int count = 0; count < 3; ++count) collector->request_dump(pid);
  reader_gate.set_closed(false);
  collect_until([&] { return sink.diagnosed == 2; });
  finish();
  EXPECT_EQ(sink.diagnosed, 2);
}

TEST_F(Collecting, TheLatestStatusOvertakesAFloodOfEvents) {
  start();
  collector->collect({});
  sink.gate.set_closed(true);
  send(saved_pins());
  await([&] { return sink.gate.arrivals == 1; });
  Status status;
  for (status.so_far.events = 100; status.so_far.events <= 102; ++status.so_far.events)
    reporter->set_status(status);
  sink.gate.set_closed(false);
  finish();
  std::erase_if(sink.statuses, [](const auto& one) { return one.first < 100; });
  EXPECT_THAT(sink.statuses, ElementsAre(std::pair(102, 1)));
}

TEST(Reporters, PassOnWhatTheSinkThrows) {
  struct FullDisk final : NoSink {
    void update(const Status&) override { throw Error("the disk is full"); }
  } sink;
  Reporter reporter(sink, 100ms);
  reporter.set_status({});
  await([&] { return reporter.has_failed(); });
  EXPECT_THAT([&] { reporter.finish(); }, testing::ThrowsMessage<Error>("the disk is full"));
}

}  // namespace
}  // namespace pintrace
