#include "system/symbols/limited_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

// A message with up to two descriptors.
struct Packet {
  using Descriptors = std::array<int, 2>;

  Packet(const void* bytes, std::size_t size) : part{const_cast<void*>(bytes), size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  void attach(const Descriptors& descriptors) {
    const std::size_t size = sizeof(int) * (descriptors[0] < 0 ? 0 : descriptors[1] < 0 ? 1 : 2);
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(size);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
    header.msg_controllen = size > 0 ? CMSG_SPACE(size) : 0;
  }

  Descriptors attached() {
    Descriptors descriptors{-1, -1};
    if (cmsghdr* rights = CMSG_FIRSTHDR(&header))
      std::memcpy(descriptors.data(), CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return descriptors;
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  msghdr header{};
};

// What RLIMIT_DATA counts, and the main stack.
std::size_t size_of_own_data() {
  constexpr int kFieldOfData = 6;
  std::ifstream sizes("/proc/self/statm");
  std::size_t pages = 0;
  for (int field = 0; field < kFieldOfData; ++field) sizes >> pages;
  if (!sizes) throw system_error("read /proc/self/statm");
  return pages * static_cast<std::size_t>(getpagesize());
}

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

// When the time is up, the timer's signal ends the process. A time of 0 stops it.
void set_timer(int timer, std::chrono::microseconds time) {
  const itimerval setting{{}, {time / 1s, (time % 1s).count()}};
  setitimer(timer, &setting, nullptr);
}

// Ctrl-C reaches the child too, but the parent still has events to name then.
void take_only_timer_signals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int number : {SIGPROF, SIGALRM}) {
    std::signal(number, SIG_DFL);
    sigdelset(&blocked, number);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

}  // namespace

void LimitedProcess::start() {
  const std::size_t most_data = size_of_own_data() + limits_.memory;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("make a socket");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw system_error("start a process");
  if (pid_ == 0) serve(theirs, most_data);
  socket_ = std::move(ours);
}

// The child ends with its input.
void LimitedProcess::stop() {
  if (!socket_) return;
  shutdown(socket_.get(), SHUT_RDWR);
  socket_ = {};
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void LimitedProcess::serve(const Fd& socket, std::size_t most_data) try {
  // A file system can keep it waiting without using any CPU.
  constexpr auto kLongestWait = 1min;
  take_only_timer_signals();
  // Any descriptor of the parent's would keep a probe attached, or a pipe open.
  if (dup2(socket.get(), STDIN_FILENO) < 0 || syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0) != 0)
    _exit(1);
  // These take the numbers of the standard outputs, so that nothing is printed into a file of a request's.
  const Fd no_output(open("/", O_PATH | O_CLOEXEC)), no_errors(open("/", O_PATH | O_CLOEXEC));
  lower_limit(RLIMIT_DATA, most_data);
  lower_limit(RLIMIT_CORE, 0);
  for (;;) {
    Packet packet(buffer_.data(), buffer_.size());
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(STDIN_FILENO, &packet.header, 0));
    if (size <= 0 || (packet.header.msg_flags & MSG_CTRUNC) != 0) _exit(0);
    const auto [first, second] = packet.attached();
    set_timer(ITIMER_PROF, limits_.cpu_time);
    set_timer(ITIMER_REAL, kLongestWait);
    errno = 0;
    const std::string answer =
        answer_({buffer_.data(), static_cast<std::size_t>(size)}, Fd(first), Fd(second));
    // elfutils often takes a refused allocation for missing information, and its answer would be wrong.
    if (errno == ENOMEM || errno == EMFILE || answer.size() > kLargestMessage) _exit(1);
    set_timer(ITIMER_PROF, {});
    set_timer(ITIMER_REAL, {});
    if (TEMP_FAILURE_RETRY(send(STDIN_FILENO, answer.data(), answer.size(), MSG_NOSIGNAL)) < 0) _exit(1);
  }
} catch (...) {
  _exit(1);
}

std::size_t LimitedProcess::exchange(std::string_view request, const Fd& first, const Fd& second) {
  Packet packet(request.data(), request.size());
  packet.attach({first.get(), second.get()});
  ssize_t size = TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &packet.header, MSG_NOSIGNAL));
  if (size > 0) size = TEMP_FAILURE_RETRY(recv(socket_.get(), buffer_.data(), buffer_.size(), 0));
  if (size <= 0) stop();
  return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
}

std::optional<std::string> LimitedProcess::ask(std::string_view request, const Fd& first, const Fd& second) {
  const std::scoped_lock lock(mutex_);
  // A used child may fail only because earlier requests have filled its memory.
  std::size_t size = socket_ ? exchange(request, first, second) : 0;
  if (size == 0) {
    start();
    size = exchange(request, first, second);
  }
  return size > 0 ? std::optional(std::string(buffer_.data(), size)) : std::nullopt;
}

void LimitedProcess::tell(std::string_view request) noexcept {
  const std::scoped_lock lock(mutex_);
  if (socket_) exchange(request, {}, {});
}

}  // namespace pintrace
