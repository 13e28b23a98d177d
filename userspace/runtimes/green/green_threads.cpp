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

  Snapshot take_snapshot() override { return look_again({}); }

  Snapshot look_again(std::span<const Actor> sample) override {
    SnapshotBuilder builder(sample);
    Snapshot& snapshot = builder.snapshot();
    places_.begin_snapshot();
    const auto loads = read_loads();
    const auto carriers = read_carriers(live_, roots_);
    if (loads) snapshot.loads = *loads;
    if (!loads || !carriers) snapshot.note_gap("the carriers, whose records could not be read");
    for (const auto& [address, carrier] : carriers ? *carriers : std::vector<CarrierRecord>())
      snapshot.carriers.push_back(
          {carrier.tid, address_of(carrier.scheduler), address_of(carrier.mounted), {}});
    for (const Actor& thread : sample) add(thread.handle, std::nullopt, builder);
    if (sample.empty()) {
      for (const Address root : roots_) read_blocks(root, builder);
      if (snapshot.actors.empty()) add_unlisted_threads(builder);
    }
    places_.give_to(snapshot);
    return std::move(builder).finish();
  }

  Read<std::vector<Load>> read_loads() override { return green::read_loads(live_, roots_); }
  void wait(Nanos time) override { live_.wait(time); }

  // The owner is read between two reads of the count of waits, so it owned the resource during this one.
  Read<bool> is_unchanged(const Actor& thread, const Resource* resource) override {
    const auto is_same = [&] {
      const Actor now = state_of(thread.handle, live_.require<pintrace_thread>(thread.handle));
      return now.id == thread.id && now.activity == thread.activity && now.timed == thread.timed &&
             now.resource == thread.resource && now.stamp == thread.stamp;
    };
    return try_read([&] {
      return is_same() && (resource == nullptr || !is_owned(resource->kind) ||
                           (read_resource(thread.resource) == *resource && is_same()));
    });
  }

  std::vector<std::string> read_names(std::span<const Actor* const> threads) override {
    const PagedMemory paged(live_);
    std::vector<std::string> names;
    names.reserve(threads.size());
    for (const Actor* thread : threads) {
      const auto name = read_thread_name(paged, thread->handle);
      names.push_back(name && name->id == thread->id ? name->name : std::string(kUnreadable));
    }
    return names;
  }

 private:
  static constexpr std::size_t kMostUnlisted = 65'536;
  static constexpr std::string_view kSomeThreads = "the records of some threads";

  // A library need not list its threads. Then we have the mounted ones, and those that they lead to.
  void add_unlisted_threads(SnapshotBuilder& builder) {
    Snapshot& snapshot = builder.snapshot();
    std::vector<Address> wanted;
    std::ranges::transform(snapshot.carriers, std::back_inserter(wanted), &CarrierState::mounted);
    for (std::unordered_set<Address> seen; !wanted.empty() && seen.size() < kMostUnlisted;) {
      const Address address = wanted.back();
      wanted.pop_back();
      const auto record = seen.insert(address).second ? live_.read<pintrace_thread>(address) : Absent();
      if (record) wanted.push_back(add(address, *record, builder));
      if (record.has_failed()) builder.note_unread(kSomeThreads);
    }
    const auto has_list = [&](Address root) {
      const auto record = live_.read<pintrace_root>(root);
      return record && record->threads != nullptr;
    };
    if (!snapshot.actors.empty() || (!snapshot.carriers.empty() && std::ranges::none_of(roots_, has_list))) {
      snapshot.note_gap("threads that are not mounted, which this library does not list");
      snapshot.lists_queued_threads = false;
    }
  }

  [[nodiscard]] Actor state_of(Address address, const pintrace_thread& record) const {
    const std::uint32_t state = record.status & PINTRACE_STATE_MASK;
    const bool unmounted = (record.status & PINTRACE_UNMOUNTED) != 0;
    Actor thread{.key = address, .id = record.id, .handle = address, .pool = address_of(record.scheduler)};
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

  [[nodiscard]] Resource read_resource(Address address) const {
    const auto record = live_.require<pintrace_resource>(address);
    const Address owner = record.owner & PINTRACE_OWNER_MASK;
    Resource state{kind_of(record.kind), read_name(live_, record.name), {owner}, owner == 0};
    if (const auto holder = live_.read<pintrace_thread>(owner);
        holder && holder->status == PINTRACE_TERMINATED && holder->id != 0)
      state.ended_holder = {holder->id, read_name(live_, holder->name)};
    return state;
  }

  // Returns the thread that this one waits for, or 0.
  Address add_resource(Actor& thread, Snapshot& snapshot) const {
    const bool has_owner = thread.kind == WaitKind::lock || thread.kind == WaitKind::carrier;
    if (thread.resource == 0 || !(has_owner || thread.kind == WaitKind::thread)) return 0;
    auto known = snapshot.resources.find(thread.resource);
    if (known == snapshot.resources.end()) {
      known = snapshot.resources
                  .emplace(thread.resource, has_owner ? read_resource(thread.resource)
                                                      : Resource{thread.kind, {}, {thread.resource}})
                  .first;
    }
    if (thread.kind == WaitKind::lock) thread.kind = known->second.kind;
    return known->second.holder.actor;
  }

  // Returns the owner of what the thread waits for, or 0.
  Address add(Address address, std::optional<pintrace_thread> record, SnapshotBuilder& builder) {
    Snapshot& snapshot = builder.snapshot();
    Address owner = 0;
    builder.read(kSomeThreads, [&](Try attempt) {
      if (!attempt.is_first || !record) record = live_.require<pintrace_thread>(address);
      if (record->status == PINTRACE_TERMINATED) return;
      Actor thread = state_of(address, *record);
      const Address awaited = add_resource(thread, snapshot);
      if (!places_.add(*record, thread, builder) && !attempt.is_last) throw ReadError();
      if (builder.wants_name()) snapshot.names[address] = read_name(live_, record->name);
      if (const auto carrier = std::ranges::find(snapshot.carriers, address, &CarrierState::mounted);
          thread.activity == Activity::mounted && carrier != snapshot.carriers.end())
        thread.own_tid = carrier->own_tid;
      builder.add(thread);
      owner = awaited;
    });
    return owner;
  }

  void read_blocks(Address root, SnapshotBuilder& builder) {
    constexpr std::size_t kLargestBlock = std::size_t{16} * 1024 * 1024;
    constexpr std::size_t kMostBytes = 1024 * SnapshotBuilder::kMostActors;
    std::unordered_set<Address> seen;
    std::vector<std::byte> bytes;
    std::size_t total = 0;
    const auto start = live_.read<pintrace_root>(root);
    if (!start) return builder.note_unread("the list of threads");
    for (Address address = address_of(start->threads); address != 0;) {
      const auto block = live_.read<pintrace_thread_block>(address);
      const bool sound = block && block->stride >= sizeof(pintrace_thread) &&
                         block->stride <= kLargestBlock / std::max(block->count, 1U);
      if (!sound || !seen.insert(address).second || !builder.has_room() || total > kMostBytes)
        return builder.note_cut_list();
      bytes.resize(block->count * block->stride);
      total += bytes.size() + kPageSize;
      const std::size_t size = live_.read_some(address_of(block->first), bytes);
      // The last record need not fill its stride.
      if (size + block->stride < bytes.size() + sizeof(pintrace_thread)) builder.note_unread(kSomeThreads);
      for (std::size_t at = 0; at + sizeof(pintrace_thread) <= size; at += block->stride) {
        pintrace_thread record{};
        std::memcpy(&record, &bytes[at], sizeof record);
        if (record.status != PINTRACE_TERMINATED) add(address_of(block->first) + at, record, builder);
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
