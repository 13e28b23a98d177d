// For how long a dump watches, and what the user sees of that.
#include <fcntl.h>

#include <array>

#include "desk.hpp"

namespace {

using namespace std::chrono_literals;

constexpr const char* kProgress = "Watching whether waits end";

std::chrono::nanoseconds watched(const json& dump) { return std::chrono::nanoseconds(dump.at("watched_ns")); }

Words dump_after(const std::string& stuck_after, const Child& target) {
  return {PINTRACE, "dump", "--stuck-after", stuck_after, "-f", "json", "-p", target.pid_text()};
}

class Terminal {
 public:
  Terminal() {
    if (unlockpt(screen_.get()) != 0) throw pintrace::system_error("open a terminal");
  }

  [[nodiscard]] Words with_errors_of(const Words& command) const {
    return Words{"sh", "-c", R"(exec "$@" 2>"$0")", ptsname(screen_.get())} + command;
  }

  const std::string& text() {
    std::array<char, 256> bytes{};
    for (ssize_t count = 0; (count = read(screen_.get(), bytes.data(), bytes.size())) > 0;)
      text_.append(bytes.data(), static_cast<std::size_t>(count));
    return text_;
  }

  void await_progress(Child& tracer) {
    await([&] { return tracer.has_ended() || testing::Value(text(), HasSubstr(kProgress)); });
    if (tracer.has_ended()) throw std::runtime_error("it has not watched: " + text() + tracer.out());
  }

 private:
  pintrace::Fd screen_{posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  std::string text_;
};

using Watch = Tracing;

TEST_F(Watch, AnOldHangIsAnsweredAtOnce) {
  Desk desk;
  desk.add_client();
  std::this_thread::sleep_for(2100ms);
  Child tracer(dump_after("2s", desk));
  const json dump = finish_dump(tracer, desk);
  EXPECT_EQ(dump["verdict"], "stuck") << dump["diagnosis"];
  EXPECT_LT(watched(dump), 1s);
}

TEST_F(Watch, AnIdleServiceIsNotWatchedForLong) {
  const Desk desk;
  Child tracer({PINTRACE, "dump", "-f", "json", "-p", desk.pid_text()});
  const json dump = finish_dump(tracer, desk);
  EXPECT_EQ(dump["verdict"], "healthy") << dump["diagnosis"];
  EXPECT_LT(watched(dump), 2s);
}

TEST_F(Watch, AYoungWaitThatEndsIsHealthy) {
  Desk desk;
  desk.add_client();
  Terminal terminal;
  Child tracer(terminal.with_errors_of(dump_after("1m", desk)));
  terminal.await_progress(tracer);
  desk.open();
  const json dump = finish_dump(tracer, desk);
  EXPECT_EQ(dump["verdict"], "healthy") << dump["diagnosis"];
  EXPECT_LT(watched(dump), 30s);
  EXPECT_THAT(terminal.text(), HasSubstr("1s of at most 1m"));
  EXPECT_THAT(terminal.text(), testing::EndsWith("\r\x1b[K")) << "the line is wiped";
}

TEST_F(Watch, AYoungWaitThatStaysIsStuckAndOnlyATerminalGetsProgress) {
  Desk desk;
  Child& client = desk.add_client();
  const auto asked = std::chrono::steady_clock::now();
  Child tracer(dump_after("3s", desk));
  const json dump = finish_dump(tracer, desk);
  EXPECT_EQ(dump["verdict"], "stuck") << dump["diagnosis"];
  EXPECT_GT(std::chrono::steady_clock::now() - asked, 2s);
  EXPECT_EQ(tracer.err(), "");
  EXPECT_FALSE(client.has_ended());
}

TEST_F(Watch, AnInterruptGivesAnAnswerAndNoAllClear) {
  Desk desk;
  desk.add_client();
  for (const int signal : {SIGINT, SIGTERM}) {
    Terminal terminal;
    Child tracer(terminal.with_errors_of(Words{"env", "--default-signal"} + dump_after("1h", desk)));
    terminal.await_progress(tracer);
    tracer.signal(signal);
    const json dump = finish_dump(tracer, desk);
    EXPECT_EQ(dump["verdict"], "unknown") << dump["diagnosis"];
    EXPECT_THAT(dump["not_checked"], ElementsAre(HasSubstr("the watch was too short")));
    EXPECT_THAT(dump["diagnosis"], HasSubstr("nothing has moved at answer (" + line_of_desk("answer")));
    EXPECT_EQ(dump["ports"].at(0)["waiting"], 1);
  }
}

TEST(StuckAfter, EachCommandRefusesABadTime) {
  for (const Words& subcommand : {Words{}, {"dump"}, {"record"}, {"top"}, {"serve"}, {"report"}}) {
    for (const auto& [time, words] : {std::pair("99ms", "at least 100ms"),
                                      {"0", "at least 100ms"},
                                      {"61m", "the most is 1h"},
                                      {"10", "needs a unit"},
                                      {"-1s", "is negative"},
                                      {"1,5s", "has a comma"},
                                      {"soon", "is not a duration"}}) {
      Child tracer(Words{PINTRACE} + subcommand + Words{std::string("--stuck-after=") + time});
      EXPECT_EQ(tracer.finish(), 2) << time;
      EXPECT_THAT(tracer.err(), testing::AllOf(HasSubstr("--stuck-after"), HasSubstr(words)));
      EXPECT_EQ(tracer.out(), "");
    }
  }
}

}  // namespace
