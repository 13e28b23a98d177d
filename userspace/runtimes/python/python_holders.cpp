#include "runtimes/python/python_holders.hpp"

namespace pintrace::python {
namespace {

std::optional<std::uint32_t> as_count(std::optional<double> number) {
  return number && *number >= 0 && *number <= UINT32_MAX ? std::optional(static_cast<std::uint32_t>(*number))
                                                         : std::nullopt;
}

}  // namespace

void Holders::add_holder(Address object, const Actor& actor) {
  holdings_[object].push_back({actor.key, actor.is_task ? actor.pool : 0, actor.is_task,
                               actor.kind == WaitKind::running, actor.resource == object});
}

void Holders::add_pool(Address pool, WaitKind kind, const PoolType& type) {
  // Each may list thousands of loans.
  constexpr std::size_t kMostPools = 256;
  const auto [entry, is_new] = snapshot_.resources.try_emplace(pool, Resource{kind, std::string(type.name)});
  if (!is_new || (kind == WaitKind::pool && pools_.size() == kMostPools)) return;
  Stock stock = try_read([&] { return type.read(variables_, pool); }).value_or({});
  entry->second.capacity = as_count(stock.capacity);
  entry->second.lent = as_count(stock.lent);
  if (kind == WaitKind::pool && entry->second.lent) pools_[pool] = std::move(stock);
}

void Holders::finish(const Rereads& rereads) {
  for (auto& [address, resource] : snapshot_.resources) {
    if (resource.kind == WaitKind::semaphore) {
      link_semaphore(address, resource);
    } else if (owners_.contains(address)) {
      link_owner(address, resource, rereads);
    } else if (resource.kind == WaitKind::lock) {
      link_holder(address, resource, rereads);
    }
  }
  for (const Actor& actor : snapshot_.actors) {
    const auto worker = actor.kind == WaitKind::future ? holdings_.find(actor.resource) : holdings_.end();
    if (worker != holdings_.end())
      snapshot_.resources.try_emplace(actor.resource,
                                      Resource{WaitKind::future, "Future", {worker->second[0].actor}});
  }
  if (!pools_.empty()) link_pools(rereads);
}

// A plain lock does not say who has it, but the `with` block that has taken it does. One that waits for it
// inside its own block may have let go of it there, so any other comes first.
void Holders::link_holder(Address address, Resource& resource, const Rereads& rereads) {
  const auto held = holdings_.find(address);
  if (held == holdings_.end()) return;
  const Holding& best = *std::ranges::min_element(
      held->second, {}, [](const Holding& one) { return std::pair(one.awaits_it, one.is_running); });
  if (best.awaits_it && !best.is_task) {
    // It may have got the lock, and entered the block, just after its wait was read.
    const auto waiter = std::ranges::find(snapshot_.actors, best.actor, &Actor::key);
    if (waiter == snapshot_.actors.end() || !rereads.still_waits(*waiter)) return;
  }
  resource.holder.actor = best.actor;
}

void Holders::link_owner(Address address, Resource& resource, const Rereads& rereads) {
  const std::uint64_t pthread = owners_.at(address);
  const auto owner = threads_.find(pthread);
  if (owner == threads_.end()) {
    if (resource.kind == WaitKind::lock && rereads.has_ended(pthread)) resource.ended_holder = ThreadName{};
    return;
  }
  resource.holder.actor = owner->second.key;
  // A lock's owner is a thread, even if one of its suspended tasks has taken it.
  const auto held = holdings_.find(address);
  if (held == holdings_.end()) return;
  const auto task = std::ranges::find(held->second, owner->second.state, &Holding::loop);
  if (task != held->second.end()) resource.holder.actor = task->actor;
}

// Only `with` blocks are seen. Unless they add up to what is lent, others may have called acquire().
void Holders::link_semaphore(Address address, Resource& resource) {
  const auto held = holdings_.find(address);
  if (held == holdings_.end() || held->second.size() < resource.lent.value_or(0)) return;
  Borrowers& borrowers = resource.borrowers.emplace();
  for (const Holding& holding : held->second) {
    if (borrowers.edges.empty() || borrowers.edges.back().actor != holding.actor)
      borrowers.edges.push_back({.actor = holding.actor, .inferred = !resource.lent});
  }
}

// A task that has handed its job to a thread has borrowed for that thread.
std::optional<Borrowers> Holders::tasks_or_their_threads(const Stock& stock) const {
  std::set<ActorKey> tasks;
  for (const Loan& loan : stock.loans) tasks.insert(loan.item);
  Borrowers borrowers;
  for (const Actor& actor : snapshot_.actors) {
    if (!tasks.contains(actor.key)) continue;
    const Resource* job = actor.kind == WaitKind::future ? snapshot_.resource_of(actor) : nullptr;
    borrowers.edges.push_back({job != nullptr && job->holder.actor != 0 ? job->holder.actor : actor.key});
  }
  return !tasks.empty() && borrowers.edges.size() == tasks.size() ? std::optional(borrowers) : std::nullopt;
}

void Holders::link_pools(const Rereads& rereads) {
  BorrowerSearch search(variables_, classes_);
  for (const auto& [pool, stock] : pools_) {
    if (!stock.lends_to_tasks) search.add_pool(pool, stock);
  }
  for (const Actor& actor : snapshot_.actors) {
    if (search.wants(actor.place)) rereads.search(actor, search);
  }
  for (const auto& [pool, stock] : pools_) {
    snapshot_.resources.at(pool).borrowers =
        stock.lends_to_tasks ? tasks_or_their_threads(stock) : search.borrowers_of(pool);
  }
}

}  // namespace pintrace::python
