// Finds who can end each wait: the holder of a lock, the borrowers of a pool, the thread that is joined.
#pragma once

#include <functional>

#include "runtimes/python/python_pools.hpp"

namespace pintrace::python {

// It collects what each actor holds and waits for, and joins the two once all are read.
class Holders {
 public:
  Holders(Variables& variables, LibraryClasses& classes, Snapshot& snapshot)
      : variables_(variables), classes_(classes), snapshot_(snapshot) {}

  void add_thread(const Actor& thread, std::uint64_t pthread) {
    threads_[pthread] = {thread.key, thread.handle};
  }
  // Of a lock, a semaphore, or a future that the actor is to complete.
  void add_holder(Address object, const Actor& actor);
  // That thread holds the resource, or is to complete it. The resource must be in the snapshot.
  void add_owner(Address resource, std::uint64_t pthread) { owners_[resource] = pthread; }
  void add_pool(Address pool, WaitKind kind, const PoolType& type);

  struct Rereads {
    std::function<void(const Actor&, BorrowerSearch&)> search;
    std::function<bool(const Actor&)> still_waits;
    std::function<bool(std::uint64_t pthread)> has_ended;
  };
  void finish(const Rereads& rereads);

 private:
  struct Thread {
    ActorKey key = 0;
    Address state = 0;
  };
  struct Holding {
    ActorKey actor = 0;
    std::uint64_t loop = 0;  // of a suspended task
    bool is_task = false;
    bool is_running = false;
    bool awaits_it = false;
  };

  void link_holder(Address address, Resource& resource, const Rereads& rereads);
  void link_owner(Address address, Resource& resource, const Rereads& rereads);
  void link_semaphore(Address address, Resource& resource);
  void link_pools(const Rereads& rereads);
  [[nodiscard]] std::optional<Borrowers> tasks_or_their_threads(const Stock& stock) const;

  Variables& variables_;
  LibraryClasses& classes_;
  Snapshot& snapshot_;
  std::unordered_map<std::uint64_t, Thread> threads_;  // by pthread id
  std::unordered_map<Address, std::vector<Holding>> holdings_;
  std::unordered_map<Address, std::uint64_t> owners_;
  std::map<Address, Stock> pools_;
};

}  // namespace pintrace::python
