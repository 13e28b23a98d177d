#include "system/kernel/socket_table.hpp"

#include <bpf/bpf.h>

#include <array>
#include <cstring>

#include "system/process/memory.hpp"

namespace pintrace {

std::vector<std::byte> run_iterator(int link) {
  const Fd output = Fd::checked(bpf_iter_create(link), "scan the tasks");
  std::vector<std::byte> bytes;
  // Small reads: were the kernel's buffer to overflow, it would run the program on that task a second time.
  std::array<std::byte, kPageSize> some{};
  for (ssize_t size = 0; (size = read(output.get(), some.data(), some.size())) != 0;) {
    if (size < 0 && errno != EAGAIN) throw system_error("scan the tasks");
    bytes.insert(bytes.end(), some.begin(), some.begin() + std::max(size, 0L));
  }
  return bytes;
}

Read<std::vector<open_socket>> SocketTable::read() const try {
  const std::vector<std::byte> bytes = run_iterator(link_.get());
  std::vector<open_socket> sockets(bytes.size() / sizeof(open_socket));
  if (!sockets.empty()) std::memcpy(sockets.data(), bytes.data(), sockets.size() * sizeof(open_socket));
  return sockets;
} catch (const Error&) {
  return Failed();
}

}  // namespace pintrace
