// TCP sockets. A thread that waits on one unmounts. Waits are interruptible, and throw Errc::timed_out at
// their deadline and Errc::closed when another thread closes the socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <green/time.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace green {

namespace detail {
class Descriptor;
struct DescriptorRecycler {
  void operator()(Descriptor* descriptor) const noexcept;
};
using DescriptorHandle = std::unique_ptr<Descriptor, DescriptorRecycler>;
}  // namespace detail

class Socket {
 public:
  Socket() = default;

  // `host` is an IPv4 or IPv6 address, or a name, which is looked up on the blocking pool.
  static Socket connect(const std::string& host, std::uint16_t port, Deadline deadline = {});

  // Returns as soon as there is at least one byte; 0 means that the peer has finished.
  std::size_t read(std::span<char> buffer, Deadline deadline = {});
  // Writes all of it.
  void write(std::string_view data, Deadline deadline = {});
  // Tells the peer that nothing more will be written.
  void shutdown_write();
  // Safe while other threads use the socket.
  void close() noexcept;

 private:
  friend class ServerSocket;
  explicit Socket(detail::DescriptorHandle descriptor);

  detail::DescriptorHandle descriptor_;
};

class ServerSocket {
 public:
  // Port 0 takes a free one.
  ServerSocket(const std::string& host, std::uint16_t port);

  Socket accept(Deadline deadline = {});
  [[nodiscard]] std::uint16_t port() const noexcept { return port_; }
  // Safe while other threads use the socket.
  void close() noexcept;

 private:
  detail::DescriptorHandle descriptor_;
  std::uint16_t port_ = 0;
};

}  // namespace green
