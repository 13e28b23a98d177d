// pintrace top, in a real terminal.
#include <fstream>

#include "loops/looping.hpp"

namespace {

using testing::ContainsRegex;

// A shell in a terminal of 80 by 24, under a tmux of its own.
class Pane {
 public:
  explicit Pane(const std::string& folder) {
    if (Child({"sh", "-c", "command -v tmux"}).finish() != 0)
      skip_test("this test needs tmux; run scripts/install-deps.sh test");
    server_.emplace(tmux({"-D"}));
    await([&] { return std::filesystem::exists(files_ / "socket"); });
    run(tmux({"new-session", "-d", "-x", "80", "-y", "24", "-c", folder,
              "env -u NO_COLOR PS1='ready> ' bash --norc"}));
    run(tmux({"set-option", "-g", "status", "off"}));
    await_text("ready>");
  }
  Pane(const Pane&) = delete;
  Pane& operator=(const Pane&) = delete;
  ~Pane() { Child(tmux({"kill-server"})).finish(); }

  void press(const Words& keys) const { run(tmux({"send-keys"}) + keys); }
  void enter(const std::string& line) const { press({line, "Enter"}); }
  void resize(int width, int height) const {
    run(tmux({"resize-window", "-x", std::to_string(width), "-y", std::to_string(height)}));
  }
  [[nodiscard]] std::string text(const Words& options = {}) const {
    return run(tmux({"capture-pane", "-p"}) + options);
  }
  [[nodiscard]] std::string state() const {
    return run(tmux({"display-message", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"}));
  }
  std::string await_screen(const testing::Matcher<std::string>& matcher) const {
    std::string screen;
    const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    await([&] { return matcher.Matches(screen = text()) || std::chrono::steady_clock::now() > limit; });
    if (!matcher.Matches(screen))
      throw std::runtime_error("no screen " + testing::DescribeMatcher<std::string>(matcher) + ":\n" +
                               screen);
    return screen;
  }
  std::string await_text(const std::string& pattern) const { return await_screen(ContainsRegex(pattern)); }

 private:
  [[nodiscard]] Words tmux(const Words& command) const {
    return Words{"tmux", "-u", "-f", "/dev/null", "-S", files_ / "socket"} + command;
  }

  Scratch files_;
  std::optional<Child> server_;
};

class Top : public Looping {
 protected:
  void SetUp() override {
    Looping::SetUp();
    for (Child* target : {&idle, &stuck, &deadlocked}) target->await_out("stuck");
  }

  [[nodiscard]] std::string pids() const {
    return idle.pid_text() + "," + stuck.pid_text() + "," + deadlocked.pid_text();
  }
  [[nodiscard]] std::string command() const {
    std::string line;
    for (const std::string& word : judging_command({"top"})) line += word + " ";
    return line + "-p " + pids();
  }
  [[nodiscard]] std::string rows() const {
    return deadlocked.pid_text() + " [^\n]* deadlocked [^\n]*jams.cpp:[0-9]+\n *" + stuck.pid_text() +
           " [^\n]* stuck [^\n]*jams.cpp:[0-9]+\n *" + idle.pid_text() + " [^\n]* healthy";
  }
  // The first screen on which each process has a verdict must have the right ones.
  void expect_rows(const Pane& pane) const {
    const auto has_verdict = [](const Child& target) {
      return ContainsRegex(
          "\n *" + target.pid_text() +
          " [^\n]* "
          "(healthy|held|contended|saturated|throttled|waiting|unknown|stuck|starved|paused|deadlocked)");
    };
    EXPECT_THAT(
        pane.await_screen(testing::AllOf(has_verdict(idle), has_verdict(stuck), has_verdict(deadlocked))),
        ContainsRegex(rows()));
  }

  Child idle{{JAMS, "idle"}}, stuck{{JAMS, "permits"}}, deadlocked{{JAMS, "join-cycle"}};
};

TEST_F(Top, LeadsFromTheWorstProcessToAStackAndSavesADump) {
  const Pane pane(scratch / "");
  pane.enter(command());
  expect_rows(pane);
  pane.press({"Down", "Enter"});
  pane.await_text("Verdict: stuck.*Threads at .* 20  [^\n]*not moving");
  pane.press({"Enter"});
  pane.await_text("20 threads .*> [^\n]*admit +jams.cpp:[0-9]+");
  pane.press({"d"});
  pane.await_text("saved pintrace-" + stuck.pid_text());
  namespace fs = std::filesystem;
  std::vector<fs::path> files(fs::directory_iterator(scratch / ""), {});
  std::ranges::sort(files);
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files.back(), fs::path(files.front()).replace_extension(".rec"));
  EXPECT_EQ(json::parse(read_file(files.front()))["verdict"], "stuck");
  Child loader({PINTRACE, "dump", "--load", files.back(), "-f", "json"});
  EXPECT_EQ(loader.finish(), 1);
  EXPECT_EQ(loader.out(), read_file(files.front()));
  for (const fs::path& file : files)
    EXPECT_EQ(fs::status(file).permissions() & fs::perms::others_all, fs::perms::none);

  pane.press({"Left", "Left"});
  expect_rows(pane);
  pane.press({"End", "d"});
  pane.await_text("saved pintrace-" + idle.pid_text());
}

TEST_F(Top, SortsFiltersPausesHelpsAndResizes) {
  const Pane pane(scratch / "");
  pane.enter(command());
  expect_rows(pane);
  pane.press({"/", "STUCK", "Enter"});
  pane.await_screen(testing::AllOf(ContainsRegex("WORST LINE\n *" + stuck.pid_text() + "[^\n]*\n\n"),
                                   HasSubstr("Filter: STUCK")));
  pane.press({"Escape"});
  expect_rows(pane);
  pane.press({"s", "s", "s", "s", "s"});
  pane.await_text("WORST LINE\n *" + std::to_string(std::min({idle.pid(), stuck.pid(), deadlocked.pid()})) +
                  " .*sort: pid");
  pane.press({"?"});
  pane.await_text("Pause the screen");
  pane.press({"x", "Space"});
  pane.await_text("PAUSED");
  pane.resize(150, 40);
  EXPECT_EQ(lines_of(pane.await_text("CARRIERS.*IDLE")).size(), 40);
  pane.resize(10, 3);
  pane.await_text("^pintrace");
  pane.resize(80, 24);
  stuck.finish();
  pane.await_text("PAUSED.*3 processes");
  pane.press({"Space"});
  pane.await_text("2 processes");
}

TEST_F(Top, KeepsToNoColorAndLeavesTheTerminalAsItWas) {
  const Pane pane(scratch / "");
  const std::string before = pane.state();
  int round = 0;
  for (const auto& [environment, key] : {std::pair("", "q"), {"NO_COLOR=1 ", "C-c"}, {"", ""}}) {
    const std::string mark = "round" + std::to_string(++round);
    pane.enter("clear; a=$(stty -g); " + std::string(environment) + "sh -c 'echo $$ >pid; exec " + command() +
               "'; echo " + mark + " $? $(test $a = $(stty -g) && echo same)");
    expect_rows(pane);
    EXPECT_EQ(testing::Value(pane.text({"-e"}), ContainsRegex("[[;](3[0-7]|38;)")), *environment == 0)
        << mark;
    *key != 0 ? pane.press({key}) : static_cast<void>(kill(std::stoi(read_file(scratch / "pid")), SIGTERM));
    EXPECT_THAT(pane.await_text(mark + " 0 same"), Not(HasSubstr("VERDICT")));
    EXPECT_EQ(pane.state(), before);
  }
  pane.enter("clear; TERM=none-such " + command());
  pane.await_text("terminal is unknown");
}

TEST_F(Top, ShowsAHostileNameAsText) {
  const std::string program = scratch / "a\x1b]0;b\x07\x1b[2J\xff\n";
  std::filesystem::copy_file(JAMS, program);
  Child target({program, "permits"});
  target.await_out("stuck");
  const Pane pane(scratch / "");
  pane.enter(command() + "," + target.pid_text());
  pane.await_text(R"(\\x1b]0;b|\.service|@)");
  pane.press({"/", target.pid_text(), "Enter"});
  pane.await_text(R"(pid [0-9]+ \(a\\x1b]0;b\\x07)");
}

TEST_F(Top, OncePrintsOnePlainScreenWithEachSentence) {
  for (const Words& options : {Words{"--once"}, Words{}}) {
    const std::string screen = run(judging_command({"top"}) + Words{"-p", pids()} + options);
    EXPECT_THAT(screen, ContainsRegex("3 processes: 1 deadlocked, 1 stuck, 1 healthy.*" + rows()));
    EXPECT_THAT(screen, HasSubstr(dump_of(deadlocked).value("diagnosis", "")));
    EXPECT_THAT(screen, Not(HasSubstr("\x1b")));
  }
}

TEST_F(Top, WithoutATargetItFindsEachRuntimeAndNamesItsProgram) {
  Child jvm(java(25, "Incidents") + Words{"monitors", "secret"}),
      loop(python("system", "web_server.py", {"aiohttp"}));
  jvm.await_out("stuck");
  loop.await_out("http");
  const Child clients({"wrk", "-t1", "-c4", "-d10m", "--timeout", "1m",
                       lines_of(loop.out().substr(loop.out().find("http"))).at(0) + "/slow"});
  loop.await_out("steady /slow");
  const std::string screen = run(judging_command({"top", "--once"}));
  EXPECT_THAT(screen, ContainsRegex(jvm.pid_text() + " [^\n]* deadlocked [^\n]*Incidents.transfer"));
  EXPECT_THAT(screen, ContainsRegex(loop.pid_text() + " [^\n]* starved [^\n]*" +
                                    line_marked("python/web_server.py", "slow")));
  EXPECT_THAT(screen, ContainsRegex(idle.pid_text() + " [^\n]* healthy"));
  EXPECT_THAT(screen, HasSubstr("pid " + jvm.pid_text() + " (java): Incidents"));
  EXPECT_THAT(screen, HasSubstr("pid " + loop.pid_text() + " (python3): web_server.py"));
  EXPECT_THAT(screen, Not(HasSubstr("secret")));
}

}  // namespace
