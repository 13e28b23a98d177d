#include <gmock/gmock.h>

#include "analysis/events/advice.hpp"
#include "analysis/events/culprit_finder.hpp"
#include "analysis/frames/own_code.hpp"
#include "analysis/gate/budget.hpp"
#include "analysis/gate/chance.hpp"
#include "diagnosis/load/occupancy.hpp"
#include "formats/exports/chrome_trace_writer.hpp"
#include "formats/exports/folded_writer.hpp"
#include "formats/exports/perf_script_writer.hpp"
#include "formats/text/text_writer.hpp"
#include "model/no_sink.hpp"
#include "runtimes/hotspot/stacks/ownership.hpp"

namespace pintrace::blame_test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr int kDriver = 1, kHelper = 2, kMap = 3, kService = 5, kServer = 6;
constexpr std::uint64_t kMonitor = 0x1000;

// A query under a driver, a helper, a cache, a service and a server.
std::shared_ptr<const Stack> query_stack() {
  const auto frame = [](const char* function, const char* file, int line, const char* module,
                        FrameOrigin origin) {
    return Frame{function, file, line, module, 0, origin, Language::java};
  };
  return std::make_shared<const Stack>(
      Stack{{frame("jdk.internal.misc.Unsafe.park", "Unsafe.java", 0, "java.base", FrameOrigin::runtime),
             frame("org.db.Driver.execute", "Driver.java", 40, "driver.jar", FrameOrigin::library),
             frame("app.Db.query", "Db.java", 7, "app.jar", FrameOrigin::own),
             frame("java.util.Map.compute", "Map.java", 900, "java.base", FrameOrigin::runtime),
             frame("org.cache.Cache.get", "Cache.java", 12, "cache.jar", FrameOrigin::library),
             frame("app.Stock.take", "Stock.java", 21, "app.jar", FrameOrigin::own),
             frame("org.web.Server.run", "Server.java", 3, "server.jar", FrameOrigin::library)}});
}

Event pin_holding(const std::vector<int>& depths, Nanos start = 0ms, Nanos duration = 300ms) {
  static std::uint64_t next_id = 1;
  Event pin;
  pin.id = pin.thread.id = next_id++;
  pin.runtime = RuntimeKind::hotspot;
  pin.scheduler = SchedulerKind::virtual_threads;
  pin.release = 21;
  pin.start = start;
  pin.duration = duration;
  pin.split = {0ms, duration, 0ms};
  pin.operation = Operation::io;
  pin.reason = "Waited for I/O when pinned";
  pin.causes = {Cause::monitor_held};
  pin.stack = query_stack();
  for (const int depth : depths)
    pin.held_monitors.push_back({"Lock", kMonitor * static_cast<std::uint64_t>(depth), depth});
  return pin;
}

Event waiting_for(const Event& owner, Nanos start, Nanos duration) {
  Event wait = pin_holding({}, start, duration);
  wait.operation = Operation::monitor_enter;
  wait.reason = "Blocked on monitor enter when pinned";
  wait.causes = {Cause::monitor_operation};
  wait.monitor = {"Lock", owner.held_monitors.back().address, owner.thread};
  wait.stack = std::make_shared<const Stack>(Stack{{{"app.Stock.peek", "Stock.java", 30, "app.jar"}}});
  return wait;
}

Event as_sample(Event event, Nanos weight, Nanos harm = {}) {
  event.sample = {weight, harm};
  return event;
}

std::vector<Event> related(const std::vector<Event>& events) {
  struct Keeper final : NoSink {
    void write(const Event& event) override { kept.push_back(event); }
    std::vector<Event> kept;
  } keeper;
  CulpritFinder finder(keeper);
  for (const Event& event : events) finder.write(event);
  finder.finish({});
  return keeper.kept;
}

std::vector<Site> sites_of(const std::vector<Event>& events) {
  SiteTable table;
  for (const Event& event : related(events)) table.add(event);
  return table.by_harm();
}

std::pair<int, int> pinner_and_blame(const Event& pin) {
  const Blame blame = blame_of(pin);
  return {blame.pinned_by.value().depth, blame.depth.value()};
}

struct Written final : Output {
  void write(std::string_view bytes) override { text += bytes; }
  void flush() override {}
  std::string text;
};

TEST(Blaming, TakesTheAwaitedMonitorThenTheUsersOwnThenTheOutermostThatTheUserCalled) {
  EXPECT_EQ(pinner_and_blame(pin_holding({kDriver})), std::pair(kDriver, kHelper));
  EXPECT_EQ(pinner_and_blame(pin_holding({kDriver, kMap, kServer})), std::pair(kMap, kService));
  EXPECT_EQ(pinner_and_blame(pin_holding({kHelper, kMap})), std::pair(kHelper, kHelper));
  EXPECT_EQ(pinner_and_blame(pin_holding({kServer})), std::pair(kServer, kHelper));
  Event contended = pin_holding({kDriver, kService});
  contended.held_monitors.front().awaited = true;
  EXPECT_EQ(pinner_and_blame(contended), std::pair(kDriver, kHelper));
}

TEST(Blaming, AMonitorThatDoesNotPinOrIsInNoFrameIsPassedOver) {
  Event blocked = pin_holding({kService});
  blocked.causes.clear();
  for (const Event& event : {blocked, pin_holding({-1, 99})}) {
    EXPECT_FALSE(blame_of(event).pinned_by);
    EXPECT_EQ(blame_of(event).depth, kHelper);
    EXPECT_EQ(advice_on(event), "") << "its cause is unknown";
  }
}

TEST(Blaming, OwnPatternsReplaceTheGuessButNotTheRuntime) {
  OwnCode own({NamePattern("driver.jar"), NamePattern("java"), NamePattern("nowhere")});
  Event pin = pin_holding({kDriver});
  own.apply(pin.stack);
  EXPECT_EQ(pinner_and_blame(pin), std::pair(kDriver, kDriver));
  EXPECT_EQ(pin.stack->frames[kMap].origin, FrameOrigin::runtime);
  EXPECT_THAT(own.warnings(), ElementsAre(HasSubstr("nowhere")));
}

TEST(Blaming, AdviceSaysWhatElsePinsAndOffersAnUpgradeOnlyIfThatIsEnough) {
  EXPECT_THAT(advice_on(pin_holding({kDriver, kService})),
              testing::AllOf(HasSubstr("ReentrantLock"), HasSubstr("(driver.jar) pins here too"),
                             HasSubstr("JDK 24")));
  EXPECT_THAT(advice_on(pin_holding({kDriver})), Not(HasSubstr("ReentrantLock")));
  Event under_native = pin_holding({kService});
  under_native.causes.push_back(Cause::native_frame);
  under_native.pinning_frames = {{PinKind::native_frame, kServer}};
  EXPECT_THAT(advice_on(under_native), Not(HasSubstr("JDK 24")));
}

TEST(Culprits, AVictimIsChargedWhetherItsCulpritEndsBeforeOrJustAfterIt) {
  const Event culprit = pin_holding({kService});
  const Event victim = waiting_for(culprit, 10ms, 291ms);
  for (const auto& events :
       {std::vector{culprit, victim}, std::vector{waiting_for(culprit, 10ms, 289ms), culprit}}) {
    const std::vector<Site> sites = sites_of(events);
    ASSERT_EQ(sites.size(), 1);
    EXPECT_EQ(sites[0].frame.function, "app.Stock.take");
    EXPECT_EQ(std::tuple(sites[0].count, sites[0].victims, sites[0].total), std::tuple(1, 1, 300ms));
    EXPECT_EQ(related(events).front().id, events.front().id) << "the order stays";
  }
}

TEST(Culprits, AHoldThatExplainsLittleOfAWaitOrIsInAnotherProcessIsNone) {
  Event hold = pin_holding({kService}, 0ms, 30ms);
  EXPECT_FALSE(related({hold, waiting_for(hold, 0ms, 1s)}).back().culprit);
  const Event wait = waiting_for(hold, 0ms, 31ms);
  hold.pid = 7;
  EXPECT_FALSE(related({hold, wait}).back().culprit);
}

TEST(Culprits, ShortVictimsDoNotOutrankTheirShortCulprit) {
  const Event culprit = as_sample(pin_holding({kService}, 0ms, 2ms), 4ms);
  std::vector events{culprit};
  for (int count = 1; count <= 7; ++count)
    events.push_back(as_sample(waiting_for(culprit, count * 3ms, 2ms), 4ms));
  const std::vector<Site> sites = sites_of(events);
  ASSERT_EQ(sites.size(), 1);
  EXPECT_EQ(std::pair(sites[0].sampled, sites[0].victims_time), std::pair(Nanos(4ms), Nanos(28ms)));
}

TEST(Culprits, ThreadsInACycleAreNotEachOthersVictimsAndGetNoUpgrade) {
  const Event one = pin_holding({kHelper}), other = pin_holding({kService});
  std::vector events{waiting_for(other, 0ms, 1s), waiting_for(one, 0ms, 1s)};
  for (std::size_t index = 0; const Event& self : {one, other}) {
    Event& wait = events[index++];
    wait.thread = self.thread;
    wait.held_monitors = self.held_monitors;
    wait.ongoing = true;
  }
  for (const Event& wait : related(events)) {
    EXPECT_FALSE(wait.culprit);
    EXPECT_EQ(advice_on(wait), kLockOrderAdvice);
  }
  EXPECT_EQ(advice_on(related({events[0]})[0]), "") << "the other thread may be one that no event shows";
}

TEST(SiteRanks, TheExampleIsTheMostHarmfulAndSamplesCountOnlyIfTheyAreMany) {
  Event harmful = pin_holding({kService}, 0ms, 100ms);
  harmful.pressure = {.carriers = 2, .held = 2, .runnable = 20, .all_held = 100ms};
  const Event longer = pin_holding({kService}, 1s, 900ms);
  const Event stray = as_sample(pin_holding({kDriver}, 3s, 1ms), 1ms, 1ms);
  EXPECT_EQ(sites_of({harmful, longer}).front().example->id, harmful.id);
  EXPECT_EQ(sites_of({longer, stray}).front().frame.function, "app.Stock.take");
  EXPECT_EQ(sites_of({harmful, longer, as_sample(stray, 8s, 4s)}).front().frame.function, "app.Db.query");
}

TEST(Occupancies, StarvationTakesHoldsAndABacklog) {
  const auto judge = [](int percent_held, std::uint64_t runnable, std::uint32_t switches_per_reading) {
    OccupancyMeter meter;
    for (std::uint32_t step = 0; step < 20; ++step)
      meter.add({step * 100ms,
                 {.carriers = 2, .runnable = runnable, .switches = step * switches_per_reading},
                 step * 2ms * percent_held});
    return is_starved(meter.read(20ms));
  };
  EXPECT_TRUE(judge(71, 30, 70));
  EXPECT_FALSE(judge(30, 30, 70)) << "the carriers compute";
  EXPECT_FALSE(judge(85, 2, 80)) << "a short queue that moves";
  EXPECT_TRUE(judge(85, 2, 1)) << "a short queue that hardly does";
}

bool is_allowed(const std::string& lines, const Event& event) {
  AllowList list;
  list.add_lines(lines);
  return list.allows(event);
}

TEST(AllowLists, PinnedByMatchesOnlyWhatPins) {
  EXPECT_TRUE(is_allowed("pinned-by: org.db.*", pin_holding({kDriver})));
  EXPECT_FALSE(is_allowed("pinned-by: org.db.*", pin_holding({kDriver, kService})));
  EXPECT_FALSE(is_allowed("pinned-by: org.db.*", pin_holding({kDriver, kMap})));
  EXPECT_TRUE(is_allowed("Pinned-By: driver.jar\r\npinned-by:org.cache", pin_holding({kDriver, kMap})));
}

TEST(AllowLists, ALineAcceptsTheUsersOwnPinOnlyByNamingIt) {
  for (const char* other : {"org.db.*", "Unsafe.park", "Server.run", "Db.query"}) {
    SCOPED_TRACE(other);
    EXPECT_TRUE(is_allowed(other, pin_holding({kDriver})));
    EXPECT_FALSE(is_allowed(other, pin_holding({kService})));
    EXPECT_FALSE(is_allowed(other, pin_holding({kDriver, kService})));
    EXPECT_TRUE(is_allowed(other + std::string("\npinned-by: Stock.take"), pin_holding({kDriver, kService})));
  }
  EXPECT_TRUE(is_allowed("Stock.take", pin_holding({kDriver, kService})));
  EXPECT_FALSE(is_allowed("Stock.take", pin_holding({kHelper, kService})));
  EXPECT_TRUE(is_allowed("Stock.take\nDb.query", pin_holding({kHelper, kService})));
  EXPECT_FALSE(is_allowed("Unsafe.park", pin_holding({-1}))) << "whose monitor it is, is unknown";

  Event in_own_compute = pin_holding({kMap});
  Stack without_cache = *in_own_compute.stack;
  without_cache.frames.erase(without_cache.frames.begin() + kMap + 1);
  in_own_compute.stack = std::make_shared<const Stack>(without_cache);
  EXPECT_FALSE(is_allowed("org.db.*", in_own_compute));
  EXPECT_TRUE(is_allowed("Stock.java:21", in_own_compute));
}

TEST(AllowLists, AFrameMatchesAsPeoplePasteItAndOnlyAtItsLine) {
  const Event pin = pin_holding({kService});
  for (std::string line :
       {"\tat app.Stock.take(Stock.java:21) ~[app.jar:1.0]", "at app.Stock.take(Stock.java:21) [app.jar:na]",
        "    app.Stock.take(Stock.java:21) <== monitors:1", "app//app.Stock.take(Stock.java:21)",
        "    app.Stock.take(String, int) line: 21", "\u00a0\u00a0at\u00a0app.Stock.take(Stock.java:21)\u00a0",
        "\ufeff> app.Stock.take\u00a0\u00a0Stock.java:21  <- holds Lock",
        "pinned-by: at app.Stock.take(Stock.java:21)"}) {
    EXPECT_TRUE(is_allowed(line, pin)) << line;
    EXPECT_FALSE(is_allowed(line.replace(line.find("21"), 2, "2"), pin)) << line;
  }
  EXPECT_TRUE(is_allowed("org.db.Driver.execute  in driver.jar (+3 inside)", pin_holding({kDriver})));
}

TEST(StrictChecks, CountAWaitThatPinsAndNothingThatIsUpToTiming) {
  const auto by_chance = [](const Event& event) { return happens_by_chance(event, 20ms); };
  Event pin = pin_holding({kService}, 0ms, 100us);
  EXPECT_FALSE(by_chance(pin));
  EXPECT_TRUE(by_chance(waiting_for(pin, 0ms, 1ms)));
  EXPECT_FALSE(by_chance(waiting_for(pin, 0ms, 30ms))) << "the monitor is the user's own";

  pin.pinning_frames = {{PinKind::initializer, kHelper}};
  EXPECT_TRUE(by_chance(pin));
  pin.split->sleep = 300ms;
  EXPECT_FALSE(by_chance(pin)) << "the user's initializer waits in every run";
  pin.pinning_frames = {{PinKind::class_loading, kHelper}};
  EXPECT_TRUE(by_chance(pin));
  pin.pinning_frames.clear();
  pin.operation = Operation::class_init;
  EXPECT_TRUE(by_chance(pin));
}

TEST(LiveText, ShowsASiteAFewTimesAndThenCountsIt) {
  Written output;
  TextWriter writer(output, Style(false));
  for (int count = 0; count < 1000; ++count) writer.write(pin_holding({kService}, count * 30ms, 30ms));
  EXPECT_LT(std::ranges::count(output.text, '\n'), 60);
  EXPECT_THAT(output.text, HasSubstr("4 events at app.Stock.take  Stock.java:21"));
  output.text.clear();
  writer.write(pin_holding({kService}, 40s, 2s));
  EXPECT_THAT(output.text, HasSubstr("> app.Stock.take")) << "one that is far longer is news";
}

TEST(FlameGraphs, GetTheMarksThatTheyColourBy) {
  Event event = pin_holding({kService});
  event.kernel_stack = std::make_shared<const Stack>(Stack{{{"tcp_recvmsg", "", 0, "[kernel]"}}});
  Written folded, script;
  FoldedWriter folded_writer(folded);
  folded_writer.write(event);
  folded_writer.finish({});
  EXPECT_THAT(folded.text, HasSubstr("Unsafe.park_[j];tcp_recvmsg_[k];[pinned: "));
  PerfScriptWriter(script, std::nullopt).write(event);
  EXPECT_THAT(
      script.text,
      testing::ContainsRegex("tcp_recvmsg.0x0 ..kernel.kallsyms..\n.*Unsafe.park.0x0 ./tmp/perf-[0-9]+.map"));
}

TEST(ChromeTraces, AnEmptyOneStartsAsPerfettoExpects) {
  Written output;
  ChromeTraceWriter(output).finish({});
  EXPECT_THAT(output.text, testing::StartsWith(R"([{")"));
}

TEST(JavaOwners, AModuleIsTheInnerJarOrTheFolder) {
  for (const auto& [location, name] : std::vector<std::pair<std::string, std::string>>{
           {"/srv/lib/my%20driver-2.jar", "my driver-2.jar"},
           {"/srv/target/classes/", "/srv/target/classes"},
           {"file:/app.jar!/BOOT-INF/lib/x.jar!/", "x.jar"},
           {"nested:/app.jar/!BOOT-INF/lib/x.jar!/", "x.jar"},
           {"nested:/app.jar/!BOOT-INF/classes/!/", "BOOT-INF/classes"},
           {"/home/anna/Demo.java", "Demo.java"},
           {"!/", ""},
           {"%zz%", "%zz%"}}) {
    EXPECT_EQ(hotspot::module_name_of({"", location}), name);
  }
  EXPECT_EQ(hotspot::module_name_of({"java.sql", "/java.sql"}), "java.sql");
}

TEST(JavaOwners, AShadedJarGoesByTheMainClassAndATestRunnerByTheClassFolders) {
  using enum FrameOrigin;
  hotspot::Ownership shaded;
  const hotspot::ClassSource jar{"", "/srv/all.jar"};
  shaded.set_main_class("io.github.anna.shop.Main", jar, false);
  EXPECT_EQ(shaded.origin_of("io.github.anna.billing.Bill", jar), own);
  EXPECT_EQ(shaded.origin_of("io.github.resilience4j.Retry", jar), library);
  EXPECT_EQ(shaded.origin_of("io.github.anna.shaded.okhttp3.Call", jar), library);
  EXPECT_EQ(shaded.origin_of("javax.servlet.Servlet", jar), library);

  hotspot::Ownership plain;
  plain.set_main_class("app.Main", jar, true);
  EXPECT_EQ(plain.origin_of("billing.Bill", jar), own);

  hotspot::Ownership tests;
  const hotspot::ClassSource junit{"", "/opt/junit.jar"};
  tests.set_main_class("org.junit.runner.JUnitCore", junit, true);
  tests.add_neighbour("com.shop.BillTest", {"", "/srv/test-classes/"});
  EXPECT_EQ(tests.origin_of("com.shop.Bill", jar), own);
  EXPECT_EQ(tests.origin_of("org.junit.Assert", junit), library);
  EXPECT_EQ(tests.origin_of("org.db.Driver", {"", "/opt/driver.jar"}), library);
}

}  // namespace
}  // namespace pintrace::blame_test
