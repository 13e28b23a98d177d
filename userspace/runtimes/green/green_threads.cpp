#include "runtimes/green/green_threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "runtimes/green/frames.hpp"
#include "runtimes/green/records.hpp"

namespace pintrace::green {
namespace {

std::vector<CarrierRecord> all_carriers(const Memory& live, std::span<const Address> roots) {
  std::vector<CarrierRecord> carriers;
  for (const Address root : roots) std::ranges::copy(read_carriers(live, root), std::back_inserter(carriers));
  return carriers;
}

ResourceKind kind_of(std::uint32_t kind) {
  if (kind == PINTRACE_CLASS) return ResourceKind::class_init;
  return kind == PINTRACE_MONITOR ? ResourceKind::monitor : ResourceKind::lock;
}

class Threads final : public ThreadReader {
 public:
  Threads(const Memory& live, std::vector<Address> roots, const AddressSpace& space, Symbolizer& symbolizer)
      : live_(live), roots_(std::move(roots)), space_(space), symbolizer_(symbolizer) {}

  Census take_census() override {
    Census census;
    census.loads = read_loads();
    for (const Address root : roots_) read_blocks(root, census);
    const bool listed = !census.threads.empty();
    std::vector<Address> wanted;
    for (const auto& [address, carrier] : all_carriers(live_, roots_)) {
      census.carriers.push_back({carrier.tid, address_of(carrier.scheduler), address_of(carrier.mounted)});
      wanted.push_back(address_of(carrier.mounted));
    }
    if (listed) return census;
    // A library need not list its threads. Then we have the mounted ones, and those that they lead to.
    for (std::unordered_set<Address> seen; !wanted.empty() && seen.size() < kMostUnlisted;) {
      const Address address = wanted.back();
      wanted.pop_back();
      const auto record = seen.insert(address).second ? live_.read<pintrace_thread>(address) : std::nullopt;
      if (record) wanted.push_back(add(address, *record, census));
    }
    if (!census.threads.empty())
      census.not_checked.emplace_back("threads that are not mounted, which this library does not list");
    return census;
  }

  std::vector<Load> read_loads() override { return green::read_loads(live_, roots_); }

  // The holder is read between two looks at the count of waits, so it held the resource during this one.
  bool is_unchanged(const ThreadState& thread, const ResourceState* resource) override {
    const auto is_same = [&] {
      const auto record = live_.read<pintrace_thread>(thread.handle);
      return record && state_of(thread.handle, *record) == thread;
    };
    return is_same() && (resource == nullptr || (read_resource(thread.resource) == *resource && is_same()));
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

  void read_stack(const ThreadState& thread, ThreadView& view) override {
    const PagedMemory paged(live_);
    const auto before = live_.value<pintrace_thread>(thread.handle);
    const bool saved = (before.status & PINTRACE_UNMOUNTED) != 0 && before.id == thread.id;
    NativeStack native = symbolizer_.unwind(
        space_, saved ? Registers{before.saved.pc, before.saved.sp, before.saved.fp} : Registers{}, paged);
    const Holds holds = read_holds(paged, before);
    // If the thread has run meanwhile, it must have come back to the same place.
    const auto after = live_.value<pintrace_thread>(thread.handle);
    if (after.id != before.id || after.saved.sp != before.saved.sp)
      native = symbolizer_.unwind(space_, {}, paged);
    const NamedStack& named = symbolizer_.name(space_, native, &polish_frames);
    view.stack = named.stack;
    view.held_monitors = place_holds(holds.newest_first, native, named, space_, symbolizer_);
  }

 private:
  static constexpr std::size_t kMostUnlisted = 65'536;

  [[nodiscard]] ThreadState state_of(Address address, const pintrace_thread& record) const {
    const std::uint32_t state = record.status & PINTRACE_STATE_MASK;
    const bool unmounted = (record.status & PINTRACE_UNMOUNTED) != 0;
    ThreadState thread{
        .key = address, .id = record.id, .handle = address, .pool = address_of(record.scheduler)};
    thread.stamp = record.size >= sizeof record ? record.waits : 0;
    thread.timed = state == PINTRACE_TIMED_WAITING;
    if (unmounted) {
      thread.activity = state == PINTRACE_RUNNABLE ? Activity::runnable : Activity::unmounted;
    } else {
      thread.activity = record.scheduler != nullptr ? Activity::mounted : Activity::os_thread;
    }
    const auto wait = state != PINTRACE_RUNNABLE || unmounted
                          ? live_.read<pintrace_wait>(address_of(record.wait))
                          : std::nullopt;
    // Until it is notified, a thread in a monitor's wait set waits for nobody in particular.
    if (wait && (wait->operation != PINTRACE_MONITOR_WAIT || wait->reentering != 0))
      thread.resource = address_of(wait->resource);
    return thread;
  }

  [[nodiscard]] ResourceState read_resource(Address address) const {
    const auto record = live_.read<pintrace_resource>(address);
    if (!record) return {.name = std::string(kUnreadable)};
    const Address holder = record->owner & PINTRACE_OWNER_MASK;
    return {kind_of(record->kind), read_name(live_, record->name), holder, holder == 0};
  }

  // Returns the holder of what the thread waits for, or 0.
  Address add(Address address, const pintrace_thread& record, Census& census) const {
    const Address resource = census.threads.emplace_back(state_of(address, record)).resource;
    if (resource == 0) return 0;
    const auto [entry, added] = census.resources.try_emplace(resource);
    if (added) entry->second = read_resource(resource);
    return entry->second.holder;
  }

  void read_blocks(Address root, Census& census) const {
    constexpr std::size_t kLargestBlock = std::size_t{16} * 1024 * 1024;
    constexpr std::size_t kMostBytes = 1024 * kMostThreads;
    constexpr std::size_t kLeastRecord = offsetof(pintrace_thread, waits);
    std::unordered_set<Address> seen;
    std::vector<std::byte> bytes;
    std::size_t total = 0;
    for (Address address = address_of(live_.value<pintrace_root>(root).threads); address != 0;) {
      const auto block = live_.read<pintrace_thread_block>(address);
      const bool sound = block && block->stride >= kLeastRecord &&
                         block->stride <= kLargestBlock / std::max(block->count, 1U);
      if (!sound || !seen.insert(address).second || census.threads.size() >= kMostThreads ||
          total > kMostBytes) {
        census.not_checked.push_back(fmt::format(
            "threads after the first {}, whose list is too long or damaged", census.threads.size()));
        return;
      }
      bytes.resize(block->count * block->stride);
      total += bytes.size() + kPageSize;
      const std::size_t size = live_.read_some(address_of(block->first), bytes);
      for (std::size_t at = 0; at + kLeastRecord <= size; at += block->stride) {
        pintrace_thread record{};
        std::memcpy(&record, &bytes[at], std::min(sizeof record, size - at));
        if (record.status != PINTRACE_TERMINATED) add(address_of(block->first) + at, record, census);
      }
      address = address_of(block->next);
    }
  }

  const Memory& live_;
  std::vector<Address> roots_;
  const AddressSpace& space_;
  Symbolizer& symbolizer_;
};

}  // namespace

std::vector<Load> read_loads(const Memory& live, std::span<const Address> roots) {
  std::map<Address, Load> pools;
  for (const auto& [address, carrier] : all_carriers(live, roots)) {
    Load& load = pools[address_of(carrier.scheduler)];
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
    load.runnable += live.value<pintrace_scheduler>(pool).runnable;
    loads.push_back(load);
  }
  return loads;
}

std::unique_ptr<ThreadReader> make_thread_reader(const Memory& live, std::vector<Address> roots,
                                                 const AddressSpace& space, Symbolizer& symbolizer) {
  return std::make_unique<Threads>(live, std::move(roots), space, symbolizer);
}

}  // namespace pintrace::green
