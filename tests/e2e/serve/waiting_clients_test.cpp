// What serve makes of clients that wait, and of work that nobody is seen to wait for.
#include "hangs/desk.hpp"
#include "verdict_series.hpp"

namespace {

TEST_F(Serving, AClientThatIsKeptWaitingMakesItStuckUntilItIsAnswered) {
  Desk desk;
  const Server server(Server::AsShipped(), {"-p", desk.pid_text()});
  EXPECT_THAT(next_verdict(server, desk), says("healthy"));
  desk.add_client();
  EXPECT_THAT(next_verdict(server, desk, says("healthy")), says("stuck", line_of_desk("answer")));
  EXPECT_EQ(server.value("stalls_total", "stuck"), 1);
  desk.open();
  EXPECT_THAT(next_verdict(server, desk, says("stuck")), says("healthy"));
}

TEST_F(Serving, WorkThatIsOwedToNobodyIsWaitingAndNoStall) {
  Desk desk({"audit"});
  desk.await_out("auditing");
  std::ofstream(scratch / "allowed") << "await_opening\n";
  const Server server(Server::AsShipped(), {"-p", desk.pid_text()});
  const Server allowing(Server::AsShipped(), {"--allow", scratch / "allowed", "-p", desk.pid_text()});
  EXPECT_THAT(next_verdict(server, desk), says("waiting", line_of_desk("audit")));
  EXPECT_EQ(server.value("stalls_total"), 0);
  EXPECT_THAT(next_verdict(allowing, desk), says("healthy"));
}

}  // namespace
