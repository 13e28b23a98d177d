#pragma once

#include <cstring>
#include <vector>

#include "base/fd.hpp"
#include "base/read.hpp"
#include "bpf/abi/records.h"

namespace pintrace {

// All that a BPF iterator writes in one pass. Throws if that fails.
std::vector<std::byte> run_iterator(int link);

template <class Record>
std::vector<Record> run_iterator_for(int link) {
  const std::vector<std::byte> bytes = run_iterator(link);
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  return records;
}

// The sockets of one process. Any thread may use it, also after the rest of the kernel's side has gone.
class SocketTable {
 public:
  SocketTable() = default;
  SocketTable(std::uint32_t pid, Fd link) : pid_(pid), link_(std::move(link)) {}

  Read<std::vector<open_socket>> read() const;

 private:
  std::uint32_t pid_ = 0;
  Fd link_;
};

}  // namespace pintrace
