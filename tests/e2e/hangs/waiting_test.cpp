// Work that stands still while nobody is seen to wait for it, and the user's word that it may.
#include "desk.hpp"

namespace {

class Waiting : public Tracing {
 protected:
  void SetUp() override {
    Tracing::SetUp();
    desk.await_out("auditing");
  }

  [[nodiscard]] Words allowing(const std::string& text) const {
    std::ofstream(scratch / "allowed") << text;
    return {"--allow", scratch / "allowed"};
  }
  [[nodiscard]] json dump(const Words& options) const {
    Child tracer(dump_command(desk.pid_text(), kJsonDump + options));
    return finish_dump(tracer, desk);
  }
  [[nodiscard]] json load(const Words& options) const {
    Child loader(Words{PINTRACE, "dump", "-f", "json", "--load", scratch / "saved"} + options);
    return finish_dump(loader, desk);
  }

  Desk desk{{"audit"}};
};

TEST_F(Waiting, HasStatus3AndNamesTheLine) {
  Child tracer(dump_command(desk.pid_text(), {}));
  EXPECT_EQ(tracer.finish(), 3);
  EXPECT_THAT(tracer.out(), HasSubstr("Verdict: waiting"));
  EXPECT_THAT(tracer.out(), HasSubstr("look at await_opening (" + line_of_desk("audit")));
}

TEST_F(Waiting, AnAllowedWaitIsHealthyLiveAndLoaded) {
  ASSERT_EQ(dump({"--save", scratch / "saved"})["verdict"], "waiting");
  EXPECT_EQ(load({})["verdict"], "waiting");
  for (const std::string& text :
       Words{"await_opening\n", "audit", "\uFEFFawait_opening\r\n", "# The audit\r\n\r\nawait_*\r\n",
             "  > await_opening  " + line_of_desk("audit") + "\r\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(dump(allowing(text))["verdict"], "healthy");
    EXPECT_EQ(load(allowing(text))["verdict"], "healthy");
  }
  EXPECT_EQ(load(allowing("another_function\n"))["verdict"], "waiting");
}

TEST_F(Waiting, AllowingOneWaitHidesNoOther) {
  desk.add_client();
  const json answer = dump(allowing("await_opening\n"));
  EXPECT_EQ(answer["verdict"], "stuck") << answer["diagnosis"];
  EXPECT_EQ(line_of(answer.value("blame", json::object())), line_of_desk("answer"));
}

}  // namespace
