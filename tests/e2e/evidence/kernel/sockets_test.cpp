#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include <deque>

#include "evidence/port_summary.hpp"
#include "reading.hpp"

namespace pintrace {
namespace {

using Sockets = KernelReading;

TEST_F(Sockets, TheAcceptQueueHasItsHeadsAgeAndIdentity) {
  const Listener listener = Listener::tcp();
  EXPECT_EQ(listener.in(read()).oldest_unaccepted, std::nullopt);
  const Nanos start = monotonic_now();
  const Fd first = listener.connect();
  await_event(listener.fd, POLLIN);
  std::this_thread::sleep_for(200ms);
  const Fd second = listener.connect();
  const Port before = listener.in(read());
  EXPECT_EQ(before.unaccepted, 2);
  EXPECT_GE(before.oldest_unaccepted, 150ms);
  EXPECT_LE(before.oldest_unaccepted, monotonic_now() - start + 10ms);
  EXPECT_FALSE(before.is_listened_to);
  EXPECT_EQ(listener.in(read()).first_in_queue, before.first_in_queue);

  const Fd accepted = listener.accept();
  const Port after = listener.in(read());
  EXPECT_EQ(after.unaccepted, 1);
  EXPECT_EQ(after.connections, 1);
  EXPECT_NE(after.first_in_queue, before.first_in_queue);
}

TEST_F(Sockets, AFullQueueDropsAndLeavesItsClientConnecting) {
  const Listener listener = Listener::tcp(0);
  const Call accepted(listener);
  const Fd queued = listener.connect();
  await_event(listener.fd, POLLIN);
  const Fd refused = listener.connect(SOCK_NONBLOCK);
  const Port port = listener.in(read());
  EXPECT_GE(port.dropped, 1);
  EXPECT_EQ(port.connections, 1) << "although the backlog is 0";
  const Descriptor connecting = describe(refused);
  EXPECT_TRUE(connecting.is_connecting);
  EXPECT_EQ(connecting.silence, std::nullopt);
  EXPECT_EQ(connecting.name, listener.name);
  EXPECT_EQ(describe(listener.fd).silence, std::nullopt);
  EXPECT_EQ(describe(listener.fd).kind, WaitKind::connection);
}

// Most of these rounds fall within one tick.
TEST_F(Sockets, WhoSpokeLastIsKnownHoweverPromptly) {
  const Listener listener = Listener::tcp();
  std::deque<Call> answered, asked_again;
  for (int count = 0; count < 20; ++count) {
    for (const Call* call : {&answered.emplace_back(listener), &asked_again.emplace_back(listener)}) {
      pass(call->client, call->server, "BEGIN");
      pass(call->server, call->client, "OK");
    }
    pass(asked_again.back().client, asked_again.back().server, "UPDATE");
  }
  const Call silent(listener);
  for (const Nanos pause : {0ms, 300ms}) {  // before and after the delayed ACKs
    std::this_thread::sleep_for(pause);
    const Snapshot snapshot = read();
    const Port port = listener.in(snapshot);
    EXPECT_EQ(port.connections, 41);
    EXPECT_EQ(port.our_turn, 20);
    EXPECT_EQ(port.received, 40 * 5 + 20 * 6);
    EXPECT_EQ(port.sent, 40 * 2);
    EXPECT_EQ(connection_on(port.clients, silent.server).turn, Turn::theirs);
    for (const Call& call : answered) {
      EXPECT_EQ(connection_on(port.clients, call.server).turn, Turn::theirs);
      EXPECT_FALSE(find_connection(snapshot.peers, call.client));
    }
    for (const Call& call : asked_again) {
      EXPECT_EQ(connection_on(port.clients, call.server).turn, Turn::ours);
      EXPECT_EQ(connection_on(snapshot.peers, call.client).peer, listener.name);
      EXPECT_EQ(describe(call.client).turn, Turn::theirs);
    }
  }
}

TEST_F(Sockets, APeerThatLeftHasSentNoByteForThat) {
  const Listener listener = Listener::tcp();
  Call closed(listener), reset(listener), mute(listener);
  for (const Call* call : {&closed, &reset}) {
    say(call->client, call->server, "request");
    take(call->server, 3);
  }
  const linger abrupt{1, 0};
  setsockopt(reset.client.get(), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
  for (Call* call : {&closed, &reset, &mute}) {
    call->client = Fd();
    await_event(call->server, POLLRDHUP);
  }
  const Port port = listener.in(read());
  EXPECT_EQ(port.since_sent, std::nullopt);
  for (const Call* call : {&closed, &reset}) {
    const Connection client = connection_on(port.clients, call->server);
    EXPECT_TRUE(client.peer_has_left);
    EXPECT_EQ(client.turn, Turn::ours);
    EXPECT_EQ(client.unread, 4);
    EXPECT_EQ(client.taken, 3);
  }
  const Connection probe = connection_on(port.clients, mute.server);
  EXPECT_TRUE(probe.peer_has_left);
  EXPECT_EQ(probe.turn, Turn::theirs);
  EXPECT_EQ(probe.unread + probe.taken, 0);
}

TEST_F(Sockets, AReaderListensAndAWriterDoesNot) {
  const Listener listener = Listener::tcp();
  const auto is_heard = [&](const std::function<void(const Fd&)>& wait) {
    const Call call(listener);
    pass(call.client, call.server, "request");
    const Sleeper sleeper([&] { wait(call.server); }, [&] { shutdown(call.server.get(), SHUT_RDWR); });
    const std::optional<Connection> client = find_connection(listener.in(read()).clients, call.server);
    return !client || client->is_listened_to;
  };
  const std::string flood(std::size_t{32} << 20U, ' ');
  char byte = 0;
  EXPECT_TRUE(is_heard([&](const Fd& socket) { recv(socket.get(), &byte, 1, 0); }));
  EXPECT_TRUE(is_heard([&](const Fd& socket) { await_event(socket, POLLIN); }));
  EXPECT_FALSE(is_heard([&](const Fd& socket) { await_event(socket, POLLPRI); }));
  EXPECT_FALSE(
      is_heard([&](const Fd& socket) { send(socket.get(), flood.data(), flood.size(), MSG_NOSIGNAL); }));

  const Sleeper acceptor([&] { accept(listener.fd.get(), nullptr, nullptr); },
                         [&] { shutdown(listener.fd.get(), SHUT_RDWR); });
  EXPECT_TRUE(listener.in(read()).is_listened_to);
}

TEST_F(Sockets, AnEpollItemListensUntilItsOneShotHasFired) {
  const Listener listener = Listener::tcp();
  const Call call(listener);
  const Fd set(epoll_create1(EPOLL_CLOEXEC));
  epoll_event event{EPOLLIN | EPOLLONESHOT, {}};
  ASSERT_EQ(epoll_ctl(set.get(), EPOLL_CTL_ADD, call.server.get(), &event), 0);
  EXPECT_THAT(listener.in(read()).clients, testing::IsEmpty());
  say(call.client, call.server, "request");
  EXPECT_TRUE(connection_on(listener.in(read()).clients, call.server).is_listened_to);
  ASSERT_EQ(epoll_wait(set.get(), &event, 1, 0), 1);
  EXPECT_FALSE(connection_on(listener.in(read()).clients, call.server).is_listened_to);
}

// As in a backend of PostgreSQL that waits for a lock.
TEST_F(Sockets, AnEpollSetThatASleepingProcessHasLeftDoesNotListen) {
  Child target({"python3", "-c", R"(
import select, socket, sys
sets = [select.epoll(), select.epoll()]
listeners = [socket.create_server(("127.0.0.1", 0)) for _ in sets]
for one, listener in zip(sets, listeners): one.register(listener, select.EPOLLIN)
print(listeners[0].getsockname()[1], "ready", flush=True)
sets[0].poll())"});
  target.await_out("ready");
  await([&] {
    return read({on_thread(target.pid())}, RuntimeKind::python, target.pid()).actors[0].age > 600ms;
  });
  const Snapshot snapshot = read({}, RuntimeKind::python, target.pid());
  ASSERT_EQ(snapshot.ports.size(), 2);
  for (const Port& port : snapshot.ports)
    EXPECT_EQ(port.is_listened_to, port.address.ends_with(":" + std::to_string(std::stoi(target.out()))));
}

TEST_F(Sockets, AConnectionCountsOnceAndKeepsItsPortWithoutItsListener) {
  Listener listener = Listener::tcp();
  const Call call(listener);
  const Fd copy(dup(call.server.get())), second_listener(dup(listener.fd.get()));
  const Fd queued = listener.connect();
  await_event(listener.fd, POLLIN);
  EXPECT_EQ(listener.in(read()).connections, 1);
  EXPECT_EQ(listener.in(read()).unaccepted, 1);
  EXPECT_EQ(describe(copy).name, "tcp clients of port " + listener.port);

  Listener closed = Listener::tcp();
  const Call orphan(closed);
  closed.fd = Fd();
  EXPECT_EQ(closed.in(read()).connections, 1);
}

TEST(PortSummary, AWildcardHasTheClientsOfEachAddress) {
  PortSummary summary(true);
  for (const int last_byte : {1, 0, 2}) {
    OpenFile file{};
    file.family = AF_INET;
    file.socket_type = SOCK_STREAM;
    file.inode = 7U + static_cast<unsigned>(last_byte);
    file.own_port = htons(80);
    file.own[3] = static_cast<std::uint8_t>(last_byte);
    file.peer_port = static_cast<std::uint16_t>(last_byte);
    file.flags = FILE_SOCKET | FILE_TCP | FILE_ACCEPTED;
    file.phase = last_byte == 0 ? PHASE_LISTEN : PHASE_ESTABLISHED;
    summary.add(summary.recognize(file));
  }
  Snapshot snapshot;
  std::move(summary).give_to(snapshot);
  ASSERT_EQ(snapshot.ports.size(), 1);
  EXPECT_EQ(snapshot.ports[0].address, "tcp 0.0.0.0:80");
  EXPECT_EQ(snapshot.ports[0].connections, 2);
  EXPECT_EQ(snapshot.ports[0].clients.size(), 2);
}

TEST_F(Sockets, OfTooManyClientsTheOldestAreKept) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  const Listener listener = Listener::tcp();
  std::deque<Fd> accepted;
  while (accepted.size() < 2 * Port::kMostClients + 50) accepted.push_back(Call(listener).server);
  // The oldest gets the highest number, so that it is read last.
  const Fd oldest(fcntl(accepted.front().get(), F_DUPFD_CLOEXEC, accepted.back().get()));
  accepted.pop_front();
  const Call youngest(listener);
  const Port port = listener.in(read());
  EXPECT_EQ(port.connections, accepted.size() + 2);
  ASSERT_EQ(port.clients.size(), Port::kMostClients);
  EXPECT_TRUE(find_connection(port.clients, oldest));
  EXPECT_FALSE(find_connection(port.clients, youngest.server));
}

// That kernel passes over all that it can see, so this has a pid namespace of its own.
TEST_F(Sockets, AKernelWithTheFewestFeaturesGivesTheSame) {
  EXPECT_THAT(run({"unshare", "--pid", "--fork", "--mount-proc", "env", std::string(kFewestFeatures) + "=1",
                   std::filesystem::read_symlink("/proc/self/exe"),
                   "--gtest_filter=Sockets.AUnix*:Sockets.AnEpoll*:Threads.EachCall*"}),
              HasSubstr("PASSED  ] 4 tests"));
}

TEST_F(Sockets, AUnixListenerHasItsQueueAndItsUnreadClients) {
  Listener listener = Listener::at_path(scratch / "app.sock");
  Call asked(listener);
  const Call quiet(listener);
  const Fd queued = listener.connect();
  say(asked.client, asked.server, "one");
  say(asked.client, asked.server, "two");
  take(asked.server, 1);
  const Snapshot snapshot = read();
  const Port port = listener.in(snapshot);
  EXPECT_EQ(port.unaccepted, 1);
  EXPECT_NE(port.first_in_queue, 0);
  EXPECT_EQ(port.oldest_unaccepted, std::nullopt);
  EXPECT_EQ(port.connections, 2);
  EXPECT_EQ(port.our_turn, 1);
  EXPECT_EQ(connection_on(port.clients, asked.server).unread, 5);
  EXPECT_EQ(connection_on(port.clients, quiet.server).turn, Turn::unknown);
  EXPECT_EQ(connection_on(snapshot.peers, asked.client).peer, listener.name);
  EXPECT_FALSE(describe(asked.client).inbound);

  asked.client = Fd();
  listener.fd = Fd();
  EXPECT_TRUE(connection_on(listener.in(read()).clients, asked.server).peer_has_left);
  EXPECT_TRUE(describe(asked.server).inbound);
  EXPECT_EQ(describe(asked.server).name, "unix clients of " + scratch / "app.sock");
}

TEST_F(Sockets, PairsPipesAndDatagramsAreNotInbound) {
  std::array<int, 2> pair{}, ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair.data()), 0);
  ASSERT_EQ(pipe(ends.data()), 0);
  const Fd one(pair[0]), other(pair[1]), output(ends[0]), input(ends[1]), udp(socket(AF_INET, SOCK_DGRAM, 0));
  EXPECT_FALSE(describe(one).inbound);
  EXPECT_FALSE(describe(output, WaitKind::file).inbound);
  const Listener own = Listener::tcp();
  ASSERT_EQ(connect(udp.get(), reinterpret_cast<const sockaddr*>(&own.address), own.size), 0);
  const Descriptor datagrams = describe(udp);
  EXPECT_EQ(datagrams.name, "udp 127.0.0.1:" + own.port);
  EXPECT_FALSE(datagrams.inbound);
  EXPECT_EQ(datagrams.silence, std::nullopt);
}

TEST_F(Sockets, ATaskIsAsOldAsItsConnectionsSilence) {
  const Listener listener = Listener::tcp();
  const Call call(listener);
  std::this_thread::sleep_for(100ms);
  const Nanos start = monotonic_now();
  pass(call.client, call.server, "query");
  std::this_thread::sleep_for(200ms);
  const Nanos age = read({task_on(call.client)}).actors[0].age;
  EXPECT_GE(age, 150ms);
  EXPECT_LE(age, monotonic_now() - start + 10ms);
}

TEST(KernelSources, TablesThatCannotBeReadAreGaps) {
  ProcessEvidence process;
  process.pid = static_cast<Pid>(getpid());
  Snapshot snapshot;
  KernelSources(process, {}, nullptr).complete(snapshot, process);
  EXPECT_THAT(snapshot.gaps, ElementsAre(HasSubstr("threads"), HasSubstr("sockets")));
}

}  // namespace
}  // namespace pintrace
