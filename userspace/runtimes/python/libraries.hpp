// What is known of the standard library and of others. All of it is keyed by module and qualified name, so a
// program's own function or class never matches.
#pragma once

#include <span>

#include "model/waits.hpp"
#include "runtimes/python/variables.hpp"

namespace pintrace::python {

// One thing that a pool has lent.
struct Loan {
  Address item = 0;
  Address handle = 0;         // what its borrower was given in place of it, if anything
  bool is_abandoned = false;  // only the pool still refers to it
};

// What a pool's or a semaphore's object says.
struct Stock {
  std::optional<double> capacity{}, lent{};
  std::vector<Loan> loans{};    // if it lists them
  bool lends_to_tasks = false;  // then each loan's item is its borrower
};

struct PoolType {
  std::string_view name;
  Stock (*read)(Variables& variables, Address pool);  // throws ReadError
};

enum class FunctionUse : std::uint8_t {
  waits,           // or is a part of a wait, if it has no `kind`
  limits,          // whatever it awaits ends after its `timeout`
  lets_go,         // of the lock that is its `object`, while it waits
  awaits_work,     // wherever it is
  fetches_work,    // it awaits work where its loop does not work on an item
  works_for,       // the queue that is its `object`
  completes,       // the future that is its `object`
  borrows,         // its `object` from its `owner`
  runs_main_task,  // its `object`
  joins_at_exit    // the ordinary wait for threads or processes that are no daemons
};

// As a `callee`: it calls no function that is written in Python.
inline constexpr std::string_view kNoCallee = "-";

// The paths start at its variables.
struct LibraryFunction {
  std::string_view name;  // as in "threading:Event.wait"
  FunctionUse use = FunctionUse::waits;
  WaitKind kind = WaitKind::unknown;
  std::string_view callee{};  // if any, it counts only while it calls a function whose name ends in this
  // Of a wait for a thread, that Thread, or one task or many. Of one for a socket, see fd_of.
  Path object{};
  Path owner{};                // of a future, the Thread that is to complete it
  Path timeout{}, deadline{};  // in seconds
  Path completed{};            // a worker's count of its jobs
  std::string_view title{};    // of a work queue
  const PoolType* pool = nullptr;
  bool sends = false;
};

enum class ClassUse : std::uint8_t {
  lock,            // a `with` block holds its `object`
  reentrant_lock,  // the same, and it has its owner on record
  semaphore,
  simple_queue,
  deadline,  // a `with` block ends at its `object`, or at a time that is unknown if it has no path
  wraps,     // its `object` may be a loan
  wraps_many,
  loan,    // its `object` is borrowed from its `owner`
  gathers  // a future of the futures in its `object`
};

// The paths start at an instance.
struct LibraryClass {
  std::string_view name;  // as in "asyncio.locks.Lock"
  ClassUse use = ClassUse::wraps;
  Path object{}, owner{};
};

// Those with the frame's module and function, in the order of the table.
std::span<const LibraryFunction* const> library_functions_of(const Frame& frame);

// It remembers the types that it has seen, so it is for one snapshot.
class LibraryClasses {
 public:
  explicit LibraryClasses(Objects& objects) : objects_(objects) {}

  // Of an object's class or its nearest known base, or null. Throws ReadError.
  const LibraryClass* find(Address object);

 private:
  Objects& objects_;
  std::unordered_map<Address, const LibraryClass*> by_type_;
};

// From the transport of a stream to what fd_of takes. Only the second has the descriptor of a pipe.
inline constexpr Path kSocketOfTransport = "_sock_fd|_ssl_protocol._transport._sock_fd";
inline constexpr Path kPipeOfTransport = "_fileno";

}  // namespace pintrace::python
