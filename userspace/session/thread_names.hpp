#pragma once

#include "runtimes/thread_reader.hpp"

namespace pintrace {

// The names of those threads of a census that a dump shows. Reading them together is much quicker.
class ThreadNames {
 public:
  ThreadNames(ThreadReader& reader, const Census& census) : reader_(reader), census_(census) {}

  // Fills in the id now, and the name in read(). `name` must stay where it is until then.
  void want(std::size_t thread, ThreadName& name) {
    name.id = census_.threads[thread].id;
    wanted_.emplace_back(thread, &name);
  }
  void read();

 private:
  ThreadReader& reader_;
  const Census& census_;
  std::vector<std::pair<std::size_t, ThreadName*>> wanted_;
};

}  // namespace pintrace
