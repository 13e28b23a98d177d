#include <system_error>

#include "fixture.hpp"

namespace {

using green::ServerSocket;
using green::Socket;

TEST_ON_CARRIERS(Sockets);

std::string read_to_end(Socket& socket) {
  std::string all;
  std::vector<char> buffer(4096);
  while (const std::size_t count = socket.read(buffer)) all.append(buffer.data(), count);
  return all;
}

struct Connection {
  ServerSocket server{"127.0.0.1", 0};
  Socket client = Socket::connect("127.0.0.1", server.port());
  Socket peer = server.accept();
};

TEST_P(Sockets, ServeManyConversationsAtOnce) {
  constexpr int kClients = 20;
  ServerSocket server("127.0.0.1", 0);
  run_together(2 * kClients, [&](int index) {
    std::array<char, 16> buffer{};
    if (index < kClients) {
      Socket peer = server.accept();
      while (const std::size_t count = peer.read(buffer)) peer.write({buffer.data(), count});
      return;
    }
    Socket client = Socket::connect(index % 2 == 0 ? "127.0.0.1" : "localhost", server.port());
    for (int round = 0; round < 50; ++round) {
      const std::string message = std::to_string(index * 1000 + round);
      client.write(message);
      EXPECT_EQ(std::string_view(buffer.data(), client.read(buffer)), message);
    }
  });
}

TEST_P(Sockets, CarryMoreThanTheirBuffersHold) {
  Connection connection;
  std::string sent(std::size_t{8} << 20, ' ');
  for (std::size_t at = 0; at < sent.size(); at += 997) sent[at] = static_cast<char>(at);
  run_together(2, [&](int index) {
    if (index == 0) {
      connection.client.write(sent);
      connection.client.shutdown_write();
    } else {
      EXPECT_TRUE(read_to_end(connection.peer) == sent);
    }
  });
}

TEST_P(Sockets, AnEndThatComesWithTheLastBytesIsSeen) {
  for (int round = 0; round < 50; ++round) {
    Connection connection;
    const Thread reader = spawn([&] { EXPECT_EQ(read_to_end(connection.peer), "bye"); });
    await_state(reader, ThreadState::waiting);
    connection.client.write("bye");
    connection.client.close();
    reader.join();
  }
}

TEST_P(Sockets, EveryWaitEndsAtItsDeadlineAnInterruptOrAClose) {
  for (const bool pinned : {false, true}) {
    Connection connection;
    std::atomic<bool> interrupted = false;
    const Thread thread = spawn([&] {
      std::optional<green::NativeFrame> frame;
      if (pinned) frame.emplace();
      std::array<char, 8> buffer{};
      EXPECT_EQ(refusal([&] { connection.server.accept(1ms); }), Errc::timed_out);
      EXPECT_EQ(refusal([&] { connection.peer.read(buffer, 1ms); }), Errc::timed_out);
      const std::string megabyte(std::size_t{1} << 20, 'x');
      EXPECT_EQ(refusal([&] {
                  for (;;) connection.peer.write(megabyte, 5ms);
                }),
                Errc::timed_out);
      EXPECT_EQ(refusal([&] { connection.peer.read(buffer); }), Errc::interrupted);
      interrupted = true;
      EXPECT_EQ(refusal([&] { connection.peer.read(buffer); }), Errc::closed);
      EXPECT_EQ(refusal([&] { connection.peer.write("late"); }), Errc::closed);
    });
    await_state(thread, ThreadState::waiting);
    EXPECT_EQ(thread.is_mounted(), pinned);
    thread.interrupt();
    await([&] { return interrupted && thread.state() == ThreadState::waiting; });
    connection.peer.close();
    thread.join();
  }
}

TEST_P(Sockets, OutliveTheSchedulerThatFirstWatchedThem) {
  Connection connection;
  green::Scheduler first({.carriers = 1});
  for (green::Scheduler* reader : {&first, &scheduler}) {
    const Thread thread = reader->spawn("reader", [&] {
      std::array<char, 8> buffer{};
      EXPECT_EQ(connection.peer.read(buffer), 1);
    });
    await_state(thread, ThreadState::waiting);
    connection.client.write("x");
    reader->shutdown();
  }
}

TEST_P(Sockets, SystemErrorsAreThrown) {
  ServerSocket server("127.0.0.1", 0);
  EXPECT_THROW(ServerSocket("127.0.0.1", server.port()), std::system_error);
  server.close();
  spawn([&] { EXPECT_THROW(Socket::connect("127.0.0.1", server.port()), std::system_error); }).join();
  EXPECT_EQ(refusal([] { Socket().write("x"); }), Errc::closed);
}

}  // namespace
