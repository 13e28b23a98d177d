// What a dump says of the clients of each port.
#include "desk.hpp"

namespace {

using Ports = Tracing;

TEST_F(Ports, OneWithoutClientsIsListed) {
  const Desk desk;
  json dump = dump_of(desk);
  EXPECT_EQ(dump["verdict"], "healthy") << dump["diagnosis"];
  ASSERT_EQ(dump["ports"].size(), 1);
  EXPECT_EQ(dump["ports"][0]["address"], desk.address());
  EXPECT_EQ(dump["ports"][0]["waiting"], 0);
  EXPECT_EQ(dump["ports"][0]["connections"], 0);
}

TEST_F(Ports, ClientsThatWaitOrHaveGivenUpAreCounted) {
  Desk desk;
  desk.add_client();
  desk.add_client();
  Child& impatient = desk.add_client();
  impatient.signal(SIGKILL);
  impatient.finish();
  json dump = dump_of(desk);
  EXPECT_EQ(dump["verdict"], "stuck") << dump["diagnosis"];
  EXPECT_EQ(line_of(dump.value("blame", json::object())), line_of_desk("answer"));
  ASSERT_EQ(dump["ports"].size(), 1);
  json& port = dump["ports"][0];
  EXPECT_EQ(port["address"], desk.address());
  EXPECT_EQ(port["waiting"], 3);
  EXPECT_EQ(port["unaccepted"], 0);
  EXPECT_EQ(port["gave_up"], 1);
  EXPECT_EQ(port["answers_others"], false);
  EXPECT_GE(port["oldest_ns"], 800'000'000);

  Child text(dump_command(desk.pid_text(), {}));
  EXPECT_EQ(text.finish(), 1);
  EXPECT_THAT(text.out().substr(0, text.out().find("\n\n")),
              testing::ContainsRegex("3 clients have waited up to [0-9.ms]+ on " + desk.address()));
}

}  // namespace
