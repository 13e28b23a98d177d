#include "runtimes/green/green_threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "runtimes/green/green_places.hpp"
#include "runtimes/green/records.hpp"

namespace pintrace::green {
namespace {

WaitKind kind_of(std::uint32_t kind) {
  if (kind == PINTRACE_CLASS) return WaitKind::class_init;
  return kind == PINTRACE_MONITOR ? WaitKind::monitor : WaitKind::lock;
}

WaitKind kind_of(const pintrace_wait& wait) {
  constexpr std::array kByPurpose{
      WaitKind::park,  WaitKind::semaphore,  WaitKind::condition, WaitKind::thread, WaitKind::future,
      WaitKind::queue, WaitKind::queue_room, WaitKind::socket,    WaitKind::socket, WaitKind::timer};
  static_assert(kByPurpose.size() == PINTRACE_FOR_TIMER + 1);
  if (wait.operation == PINTRACE_SLEEP) return WaitKind::sleep;
  if (wait.operation == PINTRACE_MONITOR_WAIT) return WaitKind::condition;
  if (wait.operation == PINTRACE_DECLARED) return WaitKind::native;
  return wait.purpose < kByPurpose.size() ? kByPurpose.at(wait.purpose) : WaitKind::park;
}

// Until it is notified, a thread in a monitor's wait set waits for nobody in particular.
bool waits_for_owner(const pintrace_wait& wait) {
  return wait.resource != nullptr && (wait.operation != PINTRACE_MONITOR_WAIT || wait.reentering != 0);
}

class Threads final : public ThreadReader {
 public:
  Threads(std::shared_ptr<const Memory> live, std::vector<Address> roots,
          std::shared_ptr<const AddressSpace> space)
      : memory_(std::move(live)), roots_(std::move(roots)), code_(std::move(space)) {}

  Census take_census() override { return look_again({}); }

  Census look_again(std::span<const ThreadState> sample) override {
    Census census;
    places_.begin_census();
    const auto loads = read_loads();
    const auto carriers = read_carriers(live_, roots_);
    if (loads) census.loads = *loads;
    if (!loads || !carriers) census.note_unchecked("the carriers, whose records could not be read");
    for (const auto& [address, carrier] : carriers ? *carriers : std::vector<CarrierRecord>())
      census.carriers.push_back(
          {carrier.tid, address_of(carrier.scheduler), address_of(carrier.mounted), {}});
    for (const ThreadState& thread : sample) add(thread.handle, std::nullopt, census);
    if (!sample.empty()) return census;
    for (const Address root : roots_) read_blocks(root, census);
    if (census.threads.empty()) add_unlisted_threads(census);
    return census;
  }

  Read<std::vector<Load>> read_loads() override { return green::read_loads(live_, roots_); }
  void wait(Nanos time) override { live_.wait(time); }

  // The owner is read between two reads of the count of waits, so it owned the resource during this one.
  Read<bool> is_unchanged(const ThreadState& thread, const ResourceState* resource) override {
    const auto is_same = [&] {
      const ThreadState now = state_of(thread.handle, live_.require<pintrace_thread>(thread.handle));
      return now.id == thread.id && now.activity == thread.activity && now.timed == thread.timed &&
             now.resource == thread.resource && now.stamp == thread.stamp;
    };
    return try_read([&] {
      return is_same() && (resource == nullptr || !is_owned(resource->kind) ||
                           (read_resource(thread.resource) == *resource && is_same()));
    });
  }

  std::vector<std::string> read_names(std::span<const ThreadState* const> threads) override {
    const PagedMemory paged(live_);
    std::vector<std::string> names;
    names.reserve(threads.size());
    for (const ThreadState* thread : threads) {
      const auto name = read_thread_name(paged, thread->handle);
      names.push_back(name && name->id == thread->id ? name->name : std::string(kUnreadable));
    }
    return names;
  }

 private:
  static constexpr std::size_t kMostUnlisted = 65'536;

  // A library need not list its threads. Then we have the mounted ones, and those that they lead to.
  void add_unlisted_threads(Census& census) {
    std::vector<Address> wanted;
    std::ranges::transform(census.carriers, std::back_inserter(wanted), &CarrierState::mounted);
    for (std::unordered_set<Address> seen; !wanted.empty() && seen.size() < kMostUnlisted;) {
      const Address address = wanted.back();
      wanted.pop_back();
      const auto record = seen.insert(address).second ? live_.read<pintrace_thread>(address) : Absent();
      if (record) wanted.push_back(add(address, *record, census));
      if (record.has_failed()) census.note_unchecked("threads whose records could not be read");
    }
    const auto has_list = [&](Address root) {
      const auto record = live_.read<pintrace_root>(root);
      return record && record->threads != nullptr;
    };
    if (!census.threads.empty() || (!census.carriers.empty() && std::ranges::none_of(roots_, has_list))) {
      census.note_unchecked("threads that are not mounted, which this library does not list");
      census.lists_queued_threads = false;
    }
  }

  [[nodiscard]] ThreadState state_of(Address address, const pintrace_thread& record) const {
    const std::uint32_t state = record.status & PINTRACE_STATE_MASK;
    const bool unmounted = (record.status & PINTRACE_UNMOUNTED) != 0;
    ThreadState thread{
        .key = address, .id = record.id, .handle = address, .pool = address_of(record.scheduler)};
    thread.stamp = record.waits;
    thread.timed = state == PINTRACE_TIMED_WAITING;
    if (unmounted) {
      thread.activity = state == PINTRACE_RUNNABLE ? Activity::runnable : Activity::unmounted;
    } else {
      thread.activity = record.scheduler != nullptr ? Activity::mounted : Activity::os_thread;
    }
    const auto wait =
        state != PINTRACE_RUNNABLE || unmounted ? read_wait_record(live_, address_of(record.wait)) : Absent();
    if (wait.has_failed()) throw ReadError();
    if (wait && waits_for_owner(*wait)) thread.resource = address_of(wait->resource);
    thread.kind = state != PINTRACE_RUNNABLE ? WaitKind::park
                  : unmounted                ? WaitKind::carrier
                                             : WaitKind::running;
    if (!wait || state == PINTRACE_RUNNABLE) return thread;
    thread.kind = waits_for_owner(*wait) ? WaitKind::lock : kind_of(*wait);
    if (thread.resource == 0)
      thread.resource = address_of(wait->resource != nullptr ? wait->resource : wait->subject);
    if (thread.kind == WaitKind::socket) thread.fd = wait->descriptor;
    thread.sends = wait->purpose == PINTRACE_FOR_OUTPUT;
    return thread;
  }

  [[nodiscard]] ResourceState read_resource(Address address) const {
    const auto record = live_.require<pintrace_resource>(address);
    const Address owner = record.owner & PINTRACE_OWNER_MASK;
    ResourceState state{kind_of(record.kind), read_name(live_, record.name), owner, owner == 0};
    if (const auto holder = live_.read<pintrace_thread>(owner);
        holder && holder->status == PINTRACE_TERMINATED && holder->id != 0)
      state.ended_holder = {holder->id, read_name(live_, holder->name)};
    return state;
  }

  // Returns the thread that this one waits for, or 0.
  Address add_resource(ThreadState& thread, Census& census) const {
    const bool has_owner = thread.kind == WaitKind::lock || thread.kind == WaitKind::carrier;
    if (thread.resource == 0 || !(has_owner || thread.kind == WaitKind::thread)) return 0;
    auto known = census.resources.find(thread.resource);
    if (known == census.resources.end()) {
      known = census.resources
                  .emplace(thread.resource, has_owner ? read_resource(thread.resource)
                                                      : ResourceState{thread.kind, {}, thread.resource})
                  .first;
    }
    if (thread.kind == WaitKind::lock) thread.kind = known->second.kind;
    return known->second.holder;
  }

  // Returns the owner of what the thread waits for, or 0.
  Address add(Address address, std::optional<pintrace_thread> record, Census& census) {
    // A wait that has ended since the record was read may have taken its memory with it.
    constexpr int kMostTries = 3;
    for (int tries = 1; tries <= kMostTries; ++tries) {
      const auto owner = try_read([&] {
        if (tries > 1 || !record) record = live_.require<pintrace_thread>(address);
        if (record->status == PINTRACE_TERMINATED) return Address{0};
        ThreadState thread = state_of(address, *record);
        const Address awaited = add_resource(thread, census);
        if (!places_.add(*record, thread, census) && tries < kMostTries) throw ReadError();
        if (census.names.size() < Census::kMostNamed) census.names[address] = read_name(live_, record->name);
        if (const auto carrier = std::ranges::find(census.carriers, address, &CarrierState::mounted);
            thread.activity == Activity::mounted && carrier != census.carriers.end())
          thread.own_tid = carrier->own_tid;
        census.threads.push_back(thread);
        return awaited;
      });
      if (owner) return *owner;
    }
    census.note_unchecked("threads whose records could not be read");
    return 0;
  }

  void read_blocks(Address root, Census& census) {
    constexpr std::size_t kLargestBlock = std::size_t{16} * 1024 * 1024;
    constexpr std::size_t kMostBytes = 1024 * kMostThreads;
    std::unordered_set<Address> seen;
    std::vector<std::byte> bytes;
    std::size_t total = 0;
    const auto start = live_.read<pintrace_root>(root);
    if (!start) return census.note_unchecked("the threads, whose list could not be read");
    for (Address address = address_of(start->threads); address != 0;) {
      const auto block = live_.read<pintrace_thread_block>(address);
      const bool sound = block && block->stride >= sizeof(pintrace_thread) &&
                         block->stride <= kLargestBlock / std::max(block->count, 1U);
      if (!sound || !seen.insert(address).second || census.threads.size() >= kMostThreads ||
          total > kMostBytes) {
        census.note_unchecked(fmt::format("threads after the first {}, whose list is too long or damaged",
                                          census.threads.size()));
        return;
      }
      bytes.resize(block->count * block->stride);
      total += bytes.size() + kPageSize;
      const std::size_t size = live_.read_some(address_of(block->first), bytes);
      // The last record need not fill its stride.
      if (size + block->stride < bytes.size() + sizeof(pintrace_thread))
        census.note_unchecked("threads whose records could not be read");
      for (std::size_t at = 0; at + sizeof(pintrace_thread) <= size; at += block->stride) {
        pintrace_thread record{};
        std::memcpy(&record, &bytes[at], sizeof record);
        if (record.status != PINTRACE_TERMINATED) add(address_of(block->first) + at, record, census);
      }
      address = address_of(block->next);
    }
  }

  std::shared_ptr<const Memory> memory_;
  std::vector<Address> roots_;
  std::shared_ptr<const AddressSpace> code_;
  const Memory& live_ = *memory_;
  const AddressSpace& space_ = *code_;
  GreenPlaces places_{live_, space_};
};

}  // namespace

Read<std::vector<Load>> read_loads(const Memory& live, std::span<const Address> roots) {
  const auto carriers = read_carriers(live, roots);
  if (!carriers) return Failed();
  std::map<Address, Load> pools;
  for (const auto& [address, carrier] : *carriers) {
    Load& load = pools.try_emplace(address_of(carrier.scheduler), Load{.knows_queue = false}).first->second;
    load.knows_queue |= carrier.scheduler != nullptr || carrier.enqueued != 0;
    ++load.carriers;
    load.idle += carrier.mounted == nullptr ? 1 : 0;
    // The two counts are not read at one instant.
    load.runnable += static_cast<std::uint64_t>(
        std::max(static_cast<std::int32_t>(carrier.enqueued - carrier.dequeued), 0));
    load.switches += static_cast<std::uint32_t>(carrier.mounts);
  }
  std::vector<Load> loads;
  for (auto& [pool, load] : pools) {
    load.pool = pool;
    const auto scheduler = live.read<pintrace_scheduler>(pool);
    if (scheduler.has_failed()) return Failed();
    load.runnable += scheduler ? scheduler->runnable : 0;
    loads.push_back(load);
  }
  return loads;
}

std::unique_ptr<ThreadReader> make_thread_reader(std::shared_ptr<const Memory> live,
                                                 std::vector<Address> roots,
                                                 std::shared_ptr<const AddressSpace> space) {
  return std::make_unique<Threads>(std::move(live), std::move(roots), std::move(space));
}

}  // namespace pintrace::green
