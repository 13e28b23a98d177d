#pragma once

#include <vector>

#include "base/fd.hpp"
#include "base/read.hpp"
#include "bpf/abi/records.h"

namespace pintrace {

// All that a BPF iterator writes in one pass. Throws if that fails.
std::vector<std::byte> run_iterator(int link);

// The sockets of one process. Any thread may use it, also after the rest of the kernel's side has gone.
class SocketTable {
 public:
  SocketTable() = default;
  explicit SocketTable(Fd link) : link_(std::move(link)) {}

  Read<std::vector<open_socket>> read() const;

 private:
  Fd link_;
};

}  // namespace pintrace
