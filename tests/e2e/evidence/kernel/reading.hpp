// These tests make sockets and threads of their own, and ask what the kernel's sources say of them.
#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <thread>

#include "evidence/kernel_sources.hpp"
#include "harness/tracing.hpp"
#include "system/kernel/bpf_kernel.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace {

using namespace std::chrono_literals;

inline constexpr const char* kFewestFeatures = "PINTRACE_TEST_FEWEST_FEATURES";

class KernelReading : public Tracing {
 protected:
  static Snapshot read(std::vector<Actor> actors = {}, RuntimeKind runtime = RuntimeKind::hotspot,
                       pid_t pid = getpid()) {
    static BpfKernel kernel(KernelSettings{
        .probes = false, .layouts = 0, .fewest_features = std::getenv(kFewestFeatures) != nullptr});
    ProcessEvidence process;
    process.pid = static_cast<Pid>(pid);
    process.runtime = runtime;
    Snapshot snapshot;
    snapshot.actors = std::move(actors);
    KernelSources(process, kernel.tables_of(process.pid), nullptr).complete(snapshot, process);
    EXPECT_THAT(snapshot.gaps, testing::IsEmpty());
    return snapshot;
  }

  static Actor on_thread(pid_t tid, WaitKind kind = WaitKind::native) {
    const auto id = static_cast<Pid>(tid);
    return {.key = id, .own_tid = id, .kind = kind, .activity = Activity::os_thread};
  }

  static Actor task_on(const Fd& file, WaitKind kind = WaitKind::socket) {
    return {.key = 1, .fd = file.get(), .kind = kind};
  }

  static Descriptor describe(const Fd& file, WaitKind kind = WaitKind::socket) {
    return read({task_on(file, kind)}).descriptors.at(file.get());
  }
};

// A thread that is asleep in a call. `release` must make that return.
class Sleeper {
 public:
  Sleeper(const std::function<void()>& call, std::function<void()> release)
      : release_(std::move(release)), thread_([this, call] {
          tid_ = gettid();
          call();
        }) {
    await([&] { return tid_ != 0 && count_of_sleeps(static_cast<Pid>(getpid()), static_cast<Pid>(tid())); });
  }
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper() {
    release_();
    thread_.join();
  }

  [[nodiscard]] pid_t tid() const { return tid_; }

 private:
  std::function<void()> release_;
  std::atomic<pid_t> tid_ = 0;
  std::thread thread_;
};

inline void await_event(const Fd& socket, short events) {
  pollfd one{socket.get(), events, 0};
  ASSERT_EQ(poll(&one, 1, 60'000), 1);
}

// It returns once the bytes have arrived.
inline void say(const Fd& from, const Fd& to, std::string_view text) {
  ASSERT_EQ(write(from.get(), text.data(), text.size()), std::ssize(text));
  await_event(to, POLLIN);
}

inline void take(const Fd& socket, std::size_t bytes) {
  std::string text(bytes, ' ');
  ASSERT_EQ(recv(socket.get(), text.data(), bytes, MSG_WAITALL), std::ssize(text));
}

inline void pass(const Fd& from, const Fd& to, std::string_view text) {
  say(from, to, text);
  take(to, text.size());
}

struct Listener {
  static Listener tcp(int backlog = 4096) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    Listener listener(&address, sizeof address, backlog);
    const auto& bound = reinterpret_cast<const sockaddr_in&>(listener.address);
    listener.port = std::to_string(ntohs(bound.sin_port));
    listener.name = "tcp 127.0.0.1:" + listener.port;
    return listener;
  }
  static Listener at_path(const std::string& path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
    Listener listener(&address, sizeof address, 16);
    listener.name = "unix " + path;
    return listener;
  }

  Listener(const void* wanted, socklen_t wanted_size, int backlog)
      : fd(socket(static_cast<const sockaddr*>(wanted)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (bind(fd.get(), static_cast<const sockaddr*>(wanted), wanted_size) != 0 ||
        listen(fd.get(), backlog) != 0 ||
        getsockname(fd.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
      throw system_error("listen");
  }

  [[nodiscard]] Fd connect(int flags = 0) const {
    Fd client(socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
    if (::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 &&
        errno != EINPROGRESS)
      throw system_error("connect");
    return client;
  }
  [[nodiscard]] Fd accept() const {
    return Fd::checked(accept4(fd.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept");
  }

  [[nodiscard]] Port in(const Snapshot& snapshot) const {
    if (std::ranges::count(snapshot.ports, name, &Port::address) != 1)
      throw std::runtime_error("not one " + name);
    return *std::ranges::find(snapshot.ports, name, &Port::address);
  }

  Fd fd;
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  std::string name, port;
};

// Both ends of a connection.
struct Call {
  explicit Call(const Listener& listener) : client(listener.connect()), server(listener.accept()) {}

  Fd client, server;
};

inline std::optional<Connection> find_connection(const std::vector<Connection>& connections,
                                                 const Fd& socket) {
  const auto found = std::ranges::find(connections, socket.get(), &Connection::fd);
  return found != connections.end() ? std::optional(*found) : std::nullopt;
}

inline Connection connection_on(const std::vector<Connection>& connections, const Fd& socket) {
  if (const auto found = find_connection(connections, socket)) return *found;
  throw std::runtime_error("the connection is not listed");
}

}  // namespace pintrace
