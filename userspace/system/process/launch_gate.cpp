#include "system/process/launch_gate.hpp"

#include <pintrace/probes.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace pintrace {

LaunchGate::LaunchGate()
    : socket_(Fd::checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket")) {
  // Binding to no name makes the kernel choose an abstract one.
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(fd(), generic, sizeof address.sun_family) != 0 || listen(fd(), SOMAXCONN) != 0 ||
      getsockname(fd(), generic, &size) != 0) {
    throw system_error("listen for launched processes");
  }
  name_ = &address.sun_path[1];
}

std::string LaunchGate::variable() const { return PINTRACE_GATE_VARIABLE "=" + name_; }

std::vector<Fd> LaunchGate::arrivals() const {
  constexpr std::size_t kMostAtOnce = 128;
  std::vector<Fd> held;
  while (held.size() < kMostAtOnce) {
    Fd connection(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) break;
    held.push_back(std::move(connection));
  }
  return held;
}

}  // namespace pintrace
