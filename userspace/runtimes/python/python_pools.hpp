// Finds the borrowers of the pools that somebody waits for.
#pragma once

#include <set>

#include "runtimes/python/python_places.hpp"

namespace pintrace::python {

// A thread or a task has a loan if one of its variables or `with` blocks leads to it. A program can keep a
// loan where that does not find it, so a pool's borrowers count as known only if all its loans are found.
class BorrowerSearch {
 public:
  BorrowerSearch(Variables& variables, LibraryClasses& classes) : variables_(variables), classes_(classes) {}

  void add_pool(Address pool, const Stock& stock);
  // False once many who stand at that place have had no loan.
  [[nodiscard]] bool wants(std::uint32_t place) const;
  void search(ActorKey actor, const Standing& standing);
  [[nodiscard]] std::optional<Borrowers> borrowers_of(Address pool) const;

 private:
  struct Pool {
    std::size_t loans = 0;
    std::set<Address> found{};
    std::set<ActorKey> borrowers{};
  };
  struct Listed {
    Address pool = 0, item = 0;
  };

  // These return whether they have found a loan.
  bool search_object(ActorKey actor, Address object);
  bool note_loan(ActorKey actor, Address pool, Address item);

  Variables& variables_;
  LibraryClasses& classes_;
  std::map<Address, Pool> pools_;
  std::unordered_map<Address, Listed> listed_;     // by a loan's item or its handle
  std::unordered_map<std::uint32_t, int> misses_;  // in a row, by place
};

}  // namespace pintrace::python
