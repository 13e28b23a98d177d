#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <green/blocking.hpp>
#include <green/error.hpp>
#include <green/net.hpp>
#include <system_error>

#include "api/descriptor.hpp"

namespace green {
namespace {

using detail::Descriptor;
using detail::Direction;
using detail::last_error;
using detail::throw_system_error;
using detail::UniqueFd;

struct AddressRelease {
  void operator()(addrinfo* list) const noexcept { freeaddrinfo(list); }
};
using Addresses = std::unique_ptr<addrinfo, AddressRelease>;

Addresses resolve(const std::string& host, std::uint16_t port) {
  addrinfo* list = nullptr;
  const auto look_up = [&](int flags) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    hints.ai_flags = AI_NUMERICSERV | flags;
    return getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list);
  };
  if (look_up(AI_NUMERICHOST) == 0) return Addresses(list);
  const int error = blocking([&] { return look_up(0); });
  if (error != 0) throw Error(Errc::invalid_argument, "cannot resolve " + host + ": " + gai_strerror(error));
  return Addresses(list);
}

UniqueFd open_socket(const addrinfo& address) {
  return {socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket"};
}

void enable(int fd, int level, int option) {
  const int on = 1;
  if (setsockopt(fd, level, option, &on, sizeof on) != 0) throw_system_error("setsockopt");
}

// Repeats a non-blocking system call until it succeeds, and returns its result.
template <class Call>
auto attempt(Descriptor::Use& use, const char* name, Call call) {
  for (;;) {
    use.await_ready();
    const auto result = call();
    if (result >= 0) return result;
    const int error = last_error();
    use.throw_if_closed();
    if (error == EAGAIN || error == EINPROGRESS || error == EALREADY) {
      use.found_unready();
    } else if (error != EINTR && error != ECONNABORTED) {
      throw_system_error(name, error);
    }
  }
}

}  // namespace

Socket::Socket(detail::DescriptorHandle descriptor) : descriptor_(std::move(descriptor)) {}

Socket Socket::connect(const std::string& host, std::uint16_t port, Deadline deadline) {
  const Addresses addresses = resolve(host, port);
  for (const addrinfo* address = addresses.get();; address = address->ai_next) {
    try {
      Socket socket(Descriptor::open(open_socket(*address)));
      Descriptor::Use use(socket.descriptor_.get(), Direction::out, deadline);
      enable(use.fd(), IPPROTO_TCP, TCP_NODELAY);
      // Calling connect again gives the result of the first call.
      attempt(use, "connect", [&] { return ::connect(use.fd(), address->ai_addr, address->ai_addrlen); });
      return socket;
    } catch (const std::system_error&) {
      if (address->ai_next == nullptr) throw;
    }
  }
}

std::size_t Socket::read(std::span<char> buffer, Deadline deadline) {
  Descriptor::Use use(descriptor_.get(), Direction::in, deadline);
  if (buffer.empty()) return 0;
  const auto count = static_cast<std::size_t>(
      attempt(use, "recv", [&] { return recv(use.fd(), buffer.data(), buffer.size(), 0); }));
  if (count == 0) {
    use.throw_if_closed();
  } else if (count < buffer.size()) {
    use.found_drained();
  }
  return count;
}

void Socket::write(std::string_view data, Deadline deadline) {
  Descriptor::Use use(descriptor_.get(), Direction::out, deadline);
  while (!data.empty()) {
    const auto sent =
        attempt(use, "send", [&] { return send(use.fd(), data.data(), data.size(), MSG_NOSIGNAL); });
    data.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Socket::shutdown_write() {
  const Descriptor::Use use(descriptor_.get(), Direction::out, {});
  if (shutdown(use.fd(), SHUT_WR) != 0) throw_system_error("shutdown");
}

void Socket::close() noexcept {
  if (descriptor_ != nullptr) descriptor_->close();
}

ServerSocket::ServerSocket(const std::string& host, std::uint16_t port) {
  const Addresses address = resolve(host, port);
  UniqueFd fd = open_socket(*address);
  enable(fd.get(), SOL_SOCKET, SO_REUSEADDR);
  enable(fd.get(), IPPROTO_TCP, TCP_NODELAY);  // accepted sockets inherit it
  if (bind(fd.get(), address->ai_addr, address->ai_addrlen) != 0) throw_system_error("bind");
  if (listen(fd.get(), SOMAXCONN) != 0) throw_system_error("listen");
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  if (getsockname(fd.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0)
    throw_system_error("getsockname");
  port_ = ntohs(bound.sin6_port);
  descriptor_ = Descriptor::open(std::move(fd));
}

Socket ServerSocket::accept(Deadline deadline) {
  Descriptor::Use use(descriptor_.get(), Direction::in, deadline);
  const int fd = attempt(use, "accept",
                         [&] { return accept4(use.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
  return Socket(Descriptor::open(UniqueFd(fd, "accept")));
}

void ServerSocket::close() noexcept {
  if (descriptor_ != nullptr) descriptor_->close();
}

}  // namespace green
