#include "system/kernel/socket_table.hpp"

#include <bpf/bpf.h>

#include <array>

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
  auto sockets = run_iterator_for<open_socket>(link_.get());
  std::erase_if(sockets, [&](const open_socket& socket) { return socket.pid != pid_; });
  return sockets;
} catch (const Error&) {
  return Failed();
}

}  // namespace pintrace
