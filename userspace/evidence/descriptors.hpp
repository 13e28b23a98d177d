// The files and sockets that actors wait on.
#pragma once

#include <unordered_set>

#include "evidence/socket.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// Fills a snapshot's descriptors: the files at once, and the sockets as they are read.
class AwaitedFiles {
 public:
  AwaitedFiles(Snapshot& snapshot, Pid pid);

  void add(const Socket& socket);

 private:
  Snapshot& snapshot_;
  std::unordered_set<int> sockets_;
};

// For the actors that have no thread whose sleep could be timed.
void add_socket_ages(Snapshot& snapshot);

}  // namespace pintrace
