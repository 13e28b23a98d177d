// Tells what a Python thread or task waits for, and for how long.
#pragma once

#include "base/time.hpp"
#include "runtimes/python/asyncio.hpp"
#include "runtimes/python/python_holders.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace::python {

// For one snapshot. What it cannot read of a library's objects is left unknown.
class WaitReader {
 public:
  WaitReader(Variables& variables, LibraryClasses& classes, Holders& holders, Snapshot& snapshot)
      : variables_(variables),
        objects_(variables.objects()),
        classes_(classes),
        holders_(holders),
        snapshot_(snapshot) {}

  // For a thread that is in a system call, other than for the GIL. Throws ReadError.
  void describe_wait(Actor& thread, const OsWait& wait, const Standing& standing);
  // For a task that is not ready to run.
  void describe_wait(Actor& actor, const Task& task, const Standing& standing);
  // What it holds, whom it works for, and the timeouts around it. Call it after describe_wait().
  void describe_work(Actor& actor, const Standing& standing);
  // Once all actors are in the snapshot.
  void finish();

 private:
  Address follow(const Standing& standing, const PlaceFacts::Match& match, Path LibraryFunction::* path);
  void describe_primitive(Actor& thread, Address futex, const Call& call);
  void describe_object(Actor& actor, const Standing& standing);
  void describe_stream(Actor& actor, Address stream);
  void describe_awaited_tasks(Actor& actor, Address awaited);
  void link_to_thread(Actor& actor, Address resource, Address thread);
  void describe_time(Actor& actor, const Standing& standing);
  void describe_block(Actor& actor, const Standing& standing, const PlaceFacts::Block& block);
  void describe_work_queue(Actor& actor, const Standing& standing, const PlaceFacts::Match& worker);

  Variables& variables_;
  Objects& objects_;
  LibraryClasses& classes_;
  Holders& holders_;
  Snapshot& snapshot_;
  std::unordered_map<ActorKey, Nanos> limits_;  // of the tasks that wait_for() runs
  std::size_t children_read_ = 0;
};

// The objects that a frame's first operands are, or are methods of. A `with` block keeps its exit method
// there: bound to the object, or followed by it. Throws ReadError.
std::vector<Address> read_receivers(Objects& objects, const Call& call, std::size_t most);

// For a thread that runs a loop. It is the kernel's test, except that uvloop's epoll is told by its
// descriptor. Throws ReadError.
bool is_loop_idle(const Interpreter& python, const Memory& memory, Address thread, const Read<OsWait>& wait,
                  const asyncio_layout& loop);

}  // namespace pintrace::python
