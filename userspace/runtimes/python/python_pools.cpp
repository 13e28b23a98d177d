#include "runtimes/python/python_pools.hpp"

#include "runtimes/python/python_waits.hpp"

namespace pintrace::python {

void BorrowerSearch::add_pool(Address pool, const Stock& stock) {
  if (!stock.lent) return;
  Pool& added = pools_[pool];
  added.loans = !stock.loans.empty() ? stock.loans.size() : static_cast<std::size_t>(*stock.lent);
  for (const Loan& loan : stock.loans) {
    listed_[loan.item] = {pool, loan.item};
    if (loan.handle != 0) listed_[loan.handle] = {pool, loan.item};
    if (loan.is_abandoned) added.found.insert(loan.item);
  }
}

bool BorrowerSearch::wants(std::uint32_t place) const {
  constexpr int kMostMisses = 256;
  const auto known = misses_.find(place);
  return !pools_.empty() && (known == misses_.end() || known->second < kMostMisses);
}

bool BorrowerSearch::note_loan(ActorKey actor, Address pool, Address item) {
  const auto known = pools_.find(pool);
  if (known == pools_.end() || item == 0) return false;
  known->second.found.insert(item);
  known->second.borrowers.insert(actor);
  return true;
}

bool BorrowerSearch::search_object(ActorKey actor, Address object) {
  constexpr std::size_t kMostObjects = 32;
  bool has_loan = false;
  std::vector<Address> objects{object};
  for (std::size_t index = 0; index < std::min(objects.size(), kMostObjects); ++index) {
    const Address next = objects[index];
    if (const auto loan = listed_.find(next); loan != listed_.end()) {
      has_loan |= note_loan(actor, loan->second.pool, loan->second.item);
      continue;
    }
    const LibraryClass* known = classes_.find(next);
    const Address inner = known != nullptr ? variables_.follow(next, known->object) : 0;
    if (inner == 0) continue;
    if (known->use == ClassUse::loan)
      has_loan |= note_loan(actor, variables_.follow(next, known->owner), inner);
    if (known->use == ClassUse::wraps) objects.push_back(inner);
    if (known->use == ClassUse::wraps_many)
      std::ranges::copy(variables_.objects().elements_of(inner, kMostObjects), std::back_inserter(objects));
  }
  return has_loan;
}

// What cannot be read only leaves a loan unfound.
void BorrowerSearch::search(ActorKey actor, const Standing& standing) {
  bool has_loan = false;
  const auto search_all = [&](auto read_objects) {
    for (const Address object : try_read(read_objects).value_or({}))
      has_loan |= try_read([&] { return search_object(actor, object); }).value_or(false);
  };
  for (const Call& call : standing.calls.innermost_first)
    search_all([&] { return variables_.values_in(call); });
  for (const PlaceFacts::Block& block : standing.facts.blocks)
    search_all(
        [&] { return read_receivers(variables_.objects(), standing.call(block.call), block.operands); });
  for (const PlaceFacts::Match& match : standing.facts.matches) {
    if (match.function->use != FunctionUse::borrows) continue;
    const Call& call = standing.call(match.call);
    has_loan |= try_read([&] {
                  return note_loan(actor, variables_.follow(call, match.function->owner),
                                   variables_.follow(call, match.function->object));
                }).value_or(false);
  }
  int& misses = misses_[standing.place];
  misses = has_loan ? 0 : misses + 1;
}

std::optional<Borrowers> BorrowerSearch::borrowers_of(Address pool) const {
  const auto known = pools_.find(pool);
  if (known == pools_.end() || known->second.loans == 0 || known->second.found.size() < known->second.loans)
    return std::nullopt;
  Borrowers borrowers;
  for (const ActorKey actor : known->second.borrowers) borrowers.edges.push_back({actor});
  return borrowers;
}

}  // namespace pintrace::python
