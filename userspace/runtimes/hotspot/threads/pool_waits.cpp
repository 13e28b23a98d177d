#include "runtimes/hotspot/threads/pool_waits.hpp"

#include <algorithm>
#include <set>

#include "runtimes/hotspot/libraries/server_limits.hpp"

namespace pintrace::hotspot {
namespace {

// Of the threads at one place, only so many have their frames searched.
constexpr std::size_t kMostSearchedWaiters = 32, kMostSearchedAlike = 256;
constexpr std::size_t kMostSearchedThreads = 2048, kMostSearchedPools = 32, kMostSearchedPromises = 32;

// One undisturbed attempt.
class PoolFinder {
 public:
  PoolFinder(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places)
      : snapshot_(snapshot), jvm_(jvm), places_(places) {}

  void read() {
    places_.begin_attempt(jvm_.steady.memory());
    for (Actor& actor : snapshot_.actors) {
      const PoolLibrary library = places_.known_at(actor.place).pool;
      const bool is_promise = library == PoolLibrary::netty;
      if (library == PoolLibrary::none || (is_promise && actor.kind != WaitKind::future)) continue;
      const Address address =
          try_read([&] { return is_promise ? find_debtor(actor) : find_pool(actor); }).value_or(0);
      if (address == 0) continue;
      Pool& pool = pools_[address];
      pool.library = library;
      pool.resource = {.kind = WaitKind::pool, .name = std::string(name_of(library))};
      if (is_promise || actor.kind == WaitKind::pool) {
        pool.waiters.push_back(&actor);
      } else if (actor.kind != WaitKind::running && !is_owned(actor.kind)) {
        pool.makers.push_back(actor.key);
      }
    }
    std::erase_if(pools_, [](const auto& one) { return one.second.waiters.empty(); });
    describe_pools();
  }

  void apply() {
    for (auto& [address, pool] : pools_) {
      for (Actor* waiter : pool.waiters) {
        waiter->kind = WaitKind::pool;
        waiter->resource = address;
      }
      snapshot_.resources.insert_or_assign(address, std::move(pool.resource));
    }
  }

 private:
  struct Pool {
    PoolLibrary library = PoolLibrary::none;
    Resource resource;
    std::vector<Actor*> waiters;
    std::vector<ActorKey> makers;  // they make or check what it is to lend
  };
  struct Searched {
    std::size_t threads = 0;
    std::set<Address> pools;
  };

  Address find_pool(const Actor& actor) {
    const KnownFrames& frames = places_.known_at(actor.place);
    Searched& alike = searched_[actor.place];
    if (++alike.threads > kMostSearchedAlike && (alike.pools.size() <= 1 || walks_ > kMostSearchedThreads))
      return alike.pools.size() == 1 ? *alike.pools.begin() : 0;
    if (++walks_ > 2 * kMostSearchedThreads) return 0;
    const Address pool =
        pool_among(jvm_.objects, frames.pool, Belongings(jvm_, places_, actor).in_frames(frames.of_pool));
    if (pool != 0) alike.pools.insert(pool);
    return pool;
  }

  // A promise does not know its pool. So a pool is looked for around the caller, and its own queue decides.
  Address find_debtor(const Actor& actor) {
    if (!debtors_.contains(actor.resource) && ++searched_[actor.place].threads <= 2 &&
        ++promise_searches_ <= kMostSearchedPromises) {
      const KnownFrames::Span callers = places_.known_at(actor.place).of_pool;
      Belongings belongings(jvm_, places_, actor);
      std::vector<Address> starts = belongings.in_frames(callers);
      std::ranges::copy(belongings.in_classes(callers), std::back_inserter(starts));
      for (const Address object : objects_near(jvm_.objects, std::move(starts))) {
        for (const Address promise :
             try_read([&] { return promises_owed_by(jvm_.objects, object); }).value_or({}))
          debtors_.emplace(promise, object);
      }
    }
    const auto found = debtors_.find(actor.resource);
    return found != debtors_.end() ? found->second : 0;
  }

  void describe_pools() {
    BorrowerSearch search(jvm_.objects);
    std::map<Address, const BorrowerSearch::Loans*> searched;
    for (auto& one : pools_) {
      Pool& pool = one.second;
      auto state = try_read([&] { return read_pool(jvm_.objects, pool.library, one.first); });
      if (!state) continue;
      pool.resource.capacity = state->capacity;
      pool.resource.lent = state->lent;
      if (state->is_lent && state->lent > 0 && searched.size() < kMostSearchedPools)
        searched[one.first] = &search.add_pool(one.first, *std::move(state));
    }
    const bool has_all_threads = !searched.empty() && add_threads(search);
    search.run();
    for (auto& [address, pool] : pools_) {
      const BorrowerSearch::Loans* loans = searched[address];
      std::vector<Edge> edges;
      edges.reserve(pool.makers.size());
      for (const ActorKey maker : pool.makers) edges.push_back({maker});
      for (const ActorKey borrower : loans != nullptr ? loans->borrowers : std::set<ActorKey>()) {
        if (std::ranges::count(pool.makers, borrower) == 0)
          edges.push_back({.actor = borrower, .inferred = true});
      }
      const bool knows_all =
          loans != nullptr && !loans->has_shared && has_all_threads && search.is_complete();
      if (knows_all || !edges.empty()) pool.resource.borrowers = Borrowers{std::move(edges)};
    }
  }

  // Returns whether that was every thread that may be using something. Waiters at one place are all alike.
  bool add_threads(BorrowerSearch& search) {
    bool has_all = snapshot_.is_whole() && snapshot_.gaps.empty();
    std::unordered_map<std::uint32_t, std::size_t> alike;
    std::size_t added = 0;
    for (const Actor& actor : snapshot_.actors) {
      if (places_.known_at(actor.place).awaits_work) continue;
      const bool waits = actor.kind == WaitKind::pool;
      if (++alike[actor.place] > (waits ? kMostSearchedWaiters : kMostSearchedAlike)) {
        has_all &= waits;
        continue;
      }
      has_all &= ++added <= kMostSearchedThreads &&
                 try_read([&] {
                   Belongings belongings(jvm_, places_, actor);
                   // A pool's own frames have stale words that lead to the loans of others.
                   search.add_thread(actor.key, belongings, waits ? places_.wait_at(actor.place).depth : 0);
                   return true;
                 }) == true;
    }
    return has_all;
  }

  Snapshot& snapshot_;
  LiveJvm& jvm_;
  JavaPlaces& places_;
  std::map<Address, Pool> pools_;
  std::unordered_map<std::uint32_t, Searched> searched_;  // by place
  std::unordered_map<Address, Address> debtors_;          // the pool of each promise
  std::size_t walks_ = 0, promise_searches_ = 0;
};

}  // namespace

// The frames alone have already told that a thread waits for a pool, so this need not outlast a busy
// collector.
void add_pools(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places) {
  constexpr int kMostTries = 3;
  bool has_any = false;
  for (Actor& actor : snapshot.actors) {
    if (actor.kind == WaitKind::pool) actor.resource = 0;
    has_any |= places.known_at(actor.place).pool != PoolLibrary::none;
  }
  for (int tries = 0; has_any && tries < kMostTries; ++tries) {
    PoolFinder finder(snapshot, jvm, places);
    if (jvm.steady.attempt([&] { finder.read(); }) == SteadyReader::Outcome::done) return finder.apply();
  }
}

void add_server_limits(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places) {
  constexpr int kMostAcceptors = 64;
  int acceptors = 0;
  for (const Actor& actor : snapshot.actors) {
    const KnownFrames::Span frames = places.known_at(actor.place).of_acceptor;
    if (frames.empty() || ++acceptors > kMostAcceptors) continue;
    Read<Limit> limit = Absent();
    const auto outcome = jvm.steady.run([&] {
      places.begin_attempt(jvm.steady.memory());
      Belongings belongings(jvm, places, actor);
      std::vector<Address> at_hand = belongings.in_frames(frames);
      if (belongings.blocker() != 0) at_hand.insert(at_hand.begin(), belongings.blocker());
      limit = find_reached_limit(jvm.objects, at_hand);
    });
    const auto is_same = [&](const Limit& other) {
      return other.name == limit->name && other.most == limit->most;
    };
    if (outcome == SteadyReader::Outcome::done && limit && std::ranges::none_of(snapshot.limits, is_same))
      snapshot.limits.push_back(*limit);
  }
}

}  // namespace pintrace::hotspot
