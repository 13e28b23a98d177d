#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace pintrace {

// Holds launched processes, just before their first carrier starts, until we have attached to them. Each
// connects and waits for us to hang up, which the kernel does for us if we die.
class LaunchGate {
 public:
  LaunchGate();

  // Readable when a process has arrived.
  [[nodiscard]] int fd() const { return socket_.get(); }
  // NAME=VALUE, for the environment.
  [[nodiscard]] std::string variable() const;
  // The processes are held until the result is dropped.
  [[nodiscard]] std::vector<Fd> arrivals() const;

 private:
  Fd socket_;
  std::string name_;
};

}  // namespace pintrace
