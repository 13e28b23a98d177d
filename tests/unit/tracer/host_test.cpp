// What top and serve make of a host.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <clocale>

#include "commands/serve/process_series.hpp"
#include "formats/top/navigator.hpp"
#include "runtimes/hotspot/vm/settings.hpp"
#include "runtimes/python/python_program.hpp"
#include "system/process/identity.hpp"

namespace pintrace::host_test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

Event hold_at(int line, Nanos duration, std::uint32_t pid = 7) {
  Event event;
  event.id = static_cast<std::uint64_t>(line);
  event.pid = pid;
  event.duration = duration;
  event.reason = "Slept when pinned";
  event.stack = std::make_shared<Stack>(Stack{{{"load", "src/app.cpp", line, "app", 1, FrameOrigin::own}}});
  return event;
}

Status status_at(Nanos elapsed, std::optional<Verdict> verdict, std::uint32_t processes = 1) {
  Status status;
  status.so_far.elapsed = elapsed;
  for (std::uint32_t pid = 7; pid < 7 + processes; ++pid)
    status.processes.push_back(
        {.pid = pid, .name = "\u5546\u5e97\x1b[2J", .carriers = 2, .verdict = verdict});
  return status;
}

Dump dump_with(Verdict verdict, int line) {
  Dump dump;
  dump.diagnosis.pid = 7;
  dump.diagnosis.verdict = verdict;
  dump.diagnosis.sentence = std::string(300, 'x') + " at line " + std::to_string(line);
  Group& group = dump.groups.emplace_back();
  group.count = 3;
  group.threads = {{1, "request"}};
  group.stack = hold_at(line, 0s).stack;
  group.blame = group.stack->frames[0];
  dump.findings = {{verdict, 7, dump.diagnosis.sentence, group.blame}};
  return dump;
}

TEST(Identity, IsInTheNamesOfControlGroups) {
  const std::string id = "0123456789ab" + std::string(52, 'c');
  const auto parts = [](const std::string& lines) {
    const Identity found = identity_in_groups(lines);
    return found.unit + "|" + found.container + "|" + found.pod;
  };
  EXPECT_EQ(parts("0::/system.slice/shop.service\n"), "shop.service||");
  EXPECT_EQ(parts("0::/user.slice/user-1000.slice/user@1000.service/app.slice/term.scope\n"), "||");
  EXPECT_EQ(parts("0::/system.slice/docker-" + id + ".scope\n"), "|0123456789ab|");
  EXPECT_EQ(parts("0::/machine.slice/libpod-" + id + ".scope/container\n"), "|0123456789ab|");
  EXPECT_EQ(parts("4:cpu,cpuacct:/docker/" + id + "\n0::/\n"), "|0123456789ab|");
  EXPECT_EQ(parts("0::/kubepods.slice/kubepods-burstable-pod11111111_2222_3333_4444_555555555555.slice/"
                  "cri-containerd-" +
                  id + ".scope"),
            "|0123456789ab|11111111-2222-3333-4444-555555555555");
}

TEST(Identity, AProgramIsNamedWithoutItsArguments) {
  for (const auto& [command, program] :
       {std::pair("com.acme.Shop --password x.jar", "com.acme.Shop"),
        {"/srv/shop.jar 80", "shop.jar"},
        {"/srv/my apps/shop.jar 80", "shop.jar"},
        {"shop/com.acme.Shop", "com.acme.Shop"},
        {"", ""},
        {"jdk.compiler/com.sun.tools.javac.launcher.Main src/Shop.java 80", "Shop.java"}})
    EXPECT_EQ(hotspot::program_in_java_command(command), program);
  using Command = std::vector<std::string>;
  for (const auto& [command, program] :
       {std::pair(Command{"python", "-u", "-X", "dev", "/srv/app.py", "-m", "x"}, "app.py"),
        {{"python", "-Bm", "uvicorn", "app"}, "uvicorn"},
        {{"python", "-c", "secret"}, ""},
        {{"python", "-m"}, ""}})
    EXPECT_EQ(python::program_in(command), program);
}

TEST(HostView, ASiteLastsForOneToTwoPeriodsAndAnOpenHoldGrows) {
  HostView view(false);
  Event open = hold_at(2, 1s);
  open.provisional = open.ongoing = true;
  view.add(hold_at(1, 5s));
  view.add(open);
  view.update(status_at(HostView::kPeriod, Verdict::healthy));
  const std::vector<Site> sites = view.overview(5).at(0).sites;
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(sites[0].total, HostView::kPeriod + 1s);
  view.update(status_at(2 * HostView::kPeriod, Verdict::healthy));
  EXPECT_EQ(view.overview(5).at(0).sites.size(), 1);
  view.update(status_at(2 * HostView::kPeriod, Verdict::healthy, 0));
  EXPECT_THAT(view.overview(5), testing::IsEmpty());
}

TEST(HostView, TheLineIsThatOfTheStandingVerdict) {
  HostView view(false);
  view.add(hold_at(1, 5s));
  view.add(dump_with(Verdict::stuck, 20));
  view.add(dump_with(Verdict::contended, 30));
  const auto line_under = [&](Verdict verdict) {
    view.update(status_at(10s, verdict));
    const ProcessOverview process = view.overview(5).at(0);
    return process.worst_line() != nullptr ? process.worst_line()->line : 0;
  };
  EXPECT_EQ(line_under(Verdict::stuck), 20);
  EXPECT_EQ(line_under(Verdict::healthy), 1);
  EXPECT_EQ(line_under(Verdict::paused), 0) << "no site is to blame for a pause";
}

TEST(ProcessSeries, AreBoundedAndGiveNothingUnknownAsZero) {
  HostView view(false);
  for (int line = 1; line <= 50; ++line) view.add(hold_at(line, line * 100ms));
  view.update(status_at(10s, std::nullopt));
  const std::string text = render_process_series(view.overview(kMostSiteSeries));
  EXPECT_THAT(text, HasSubstr(R"(verdict="unknown",function="",line=""} 1)"));
  EXPECT_THAT(text, HasSubstr("line=\"app.cpp:50\"} 0.5\n"));
  EXPECT_THAT(text, HasSubstr("app.cpp:46"));
  EXPECT_THAT(text, Not(HasSubstr("app.cpp:45")));
  EXPECT_THAT(text, Not(HasSubstr("carrier_seconds_total{")));
}

TEST(Navigator, FillsAnyScreenWithTextAfterAnyKeys) {
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  EXPECT_TRUE(rc::check([] {
    using namespace top;
    HostView view(true);
    view.add(hold_at(1, 5s));
    view.add(dump_with(Verdict::stuck, 20));
    Navigator navigator;
    const auto keys = *rc::gen::container<std::vector<int>>(
        rc::gen::element<int>(kUp, kDown, kPageUp, kPageDown, kHome, kEnd, kOpen, kOpen, kBack, kErase, 's',
                              '/', ' ', '?', 'r', 'd', 0xe5));
    for (const int key : keys) {
      view.update(status_at(10s, Verdict::stuck, *rc::gen::element(0U, 1U, 1U, 1U, 40U)));
      navigator.show({{}, {}, view.overview(5)});
      const int height = *rc::gen::element(3, 8, 24, 60);
      navigator.resize(*rc::gen::element(1, 12, 80, 200), height);
      navigator.press(key);
      const Lines lines = navigator.render();
      RC_ASSERT(std::ssize(lines) == height);
      RC_ASSERT(plain_text(lines).find('\x1b') == std::string::npos);
    }
  }));
}

TEST(Navigator, TheSelectionStaysWithItsProcessOnceItHasBeenMoved) {
  top::Snapshot snapshot;
  for (const ProcessStatus& status : status_at(0s, Verdict::healthy, 3).processes)
    snapshot.processes.emplace_back().status = status;
  top::Navigator navigator;
  navigator.show(snapshot);
  navigator.press(top::kDown);
  snapshot.processes[2].status.verdict = Verdict::deadlocked;
  navigator.show(snapshot);
  EXPECT_EQ(navigator.press('d').pid, 8);
  navigator.press(top::kHome);
  EXPECT_EQ(navigator.press('d').pid, 9);
}

}  // namespace
}  // namespace pintrace::host_test
