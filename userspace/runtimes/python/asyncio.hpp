// Reads asyncio's loops and tasks, and the names of threads. Like Objects, these throw ReadError.
#pragma once

#include "runtimes/python/python_frames.hpp"

namespace pintrace::python {

struct Task {
  Address address = 0;
  Address loop = 0;
  Address awaited = 0;    // the future, or 0 if it is ready to run
  Address coroutine = 0;  // 0 if that is not written in Python
  Address name = 0;
};

enum class TaskStage { suspended, running, done };

Task read_task(const Objects& objects, Address address);
TaskStage stage_of(const Objects& objects, const Task& task);
std::string name_of(Objects& objects, const Task& task);
// Of a task that is suspended: from its coroutine to the one that awaits a future.
Calls read_awaits(Objects& objects, const Task& task);
// The task that a thread with those calls is running. For a capture too.
std::optional<Task> find_running_task(const Objects& objects, Address thread, const Calls& calls);
// Any of them may have been freed since. `module` is _asyncio.
std::vector<Address> list_tasks(Objects& objects, Address module, std::span<const Address> threads,
                                std::size_t most);

// The object of the loop that a thread runs, or 0.
Address loop_of(Objects& objects, Address thread);
// All zero unless the loop is uvloop's.
asyncio_layout layout_of_loop(Objects& objects, Address loop);

// Of a socket, a transport of uvloop's or an int. Otherwise -1.
int fd_of(Objects& objects, Address stream);
// Of a timer of uvloop's or a number, in seconds of CLOCK_MONOTONIC.
std::optional<double> deadline_of(Objects& objects, Address timer);

// Whether the first callback of an _asyncio.Future keeps a timer, to cancel it. That is how Tornado gives a
// wait a timeout.
bool has_timer(Objects& objects, Address future);

// By their pthread ids. Only the threading module's threads have one.
std::map<std::uint64_t, std::string> read_thread_names(Objects& objects);

}  // namespace pintrace::python
