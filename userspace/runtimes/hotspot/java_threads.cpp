#include "runtimes/hotspot/java_threads.hpp"

#include <algorithm>
#include <unordered_set>

#include "runtimes/hotspot/live_wait.hpp"
#include "runtimes/hotspot/scheduler.hpp"
#include "runtimes/hotspot/stack_walker.hpp"
#include "runtimes/hotspot/virtual_threads.hpp"

namespace pintrace::hotspot {
namespace {

// Bits of a platform thread's status, as JVMTI defines them. A carrier's speaks for the thread that is pinned
// to it.
constexpr std::uint32_t kWaitsWithTimeout = 0x20;
constexpr std::uint32_t kBlockedOnMonitor = 0x400;

// What a thread waits for, and where to read who has it.
struct Awaited {
  ResourceKind kind = ResourceKind::lock;
  Address place = 0;  // the ObjectMonitor, the class, or the synchronizer
};

class Threads final : public ThreadReader {
 public:
  Threads(const Vm& vm, Names& names, const Memory& live)
      : vm_(vm),
        layout_(vm.layout),
        names_(names),
        memory_(live),
        objects_(vm, memory_, fields_),
        virtual_(vm, objects_) {}

  Census take_census() override {
    memory_.forget();
    places_.clear();
    frozen_locks_.reset();
    doubted_.clear();
    objects_of_.clear();
    Census census;
    census.loads = hotspot::read_loads(vm_, objects_);
    for (const Address java_thread : vm_.threads(memory_)) add_java_thread(java_thread, census);
    const std::vector<Address> all = virtual_.list(census.not_checked);
    list_in_doubt_ = objects_.take_doubt();
    census.threads.reserve(census.threads.size() + all.size());
    objects_of_.reserve(census.threads.capacity());
    for (const Address thread : all) add_virtual_thread(thread, census);
    // Reading a lock may find a holder that is in no container, and that waits for another.
    for (std::size_t next = 0; next < census.threads.size() && next < kMostThreads; ++next) {
      const Address resource = census.threads[next].resource;
      if (resource == 0 || census.resources.contains(resource)) continue;
      census.resources[resource] = read_resource(resource);
      for (const Address thread : std::exchange(met_, {})) add_virtual_thread(thread, census);
      if (objects_.take_doubt()) doubted_.insert(resource);
    }
    for (ThreadState& thread : census.threads) thread.doubtful |= doubted_.contains(thread.resource);
    if (std::ranges::any_of(census.threads, &ThreadState::doubtful))
      census.not_checked.emplace_back("cycles through objects that ZGC may have moved");
    return census;
  }

  std::vector<Load> read_loads() override {
    memory_.forget();
    return hotspot::read_loads(vm_, objects_);
  }

  bool is_unchanged(const ThreadState& thread, const ResourceState* resource) override {
    memory_.forget();
    const auto now =
        is_java_thread(thread) ? state_of_java_thread(thread.handle) : state_of_virtual_thread(thread.handle);
    if (now != thread || (resource != nullptr && read_resource(thread.resource) != *resource)) return false;
    // Early updates of JDK 21 have no states for timed parks.
    ThreadView view;
    if (!virtual_.tells_timeouts()) read_stack(thread, view);
    return !view.stack || std::ranges::none_of(view.stack->frames, [](const Frame& frame) {
      return frame.function.ends_with(".parkNanos");
    });
  }

  std::vector<std::string> read_names(std::span<const ThreadState* const> threads) override {
    std::vector<std::string> names;
    names.reserve(threads.size());
    for (const ThreadState* thread : threads) {
      const auto name = objects_.heap().identity_of(objects_of_[thread->key]);
      names.push_back(name && name->id == thread->id ? name->name : std::string(kUnreadable));
    }
    return names;
  }

  void read_stack(const ThreadState& thread, ThreadView& view) override {
    memory_.forget();
    names_.begin(memory_);
    JavaStack java = is_java_thread(thread) ? walk_java_stack(vm_, names_, memory_, thread.handle)
                                            : walk_frozen_stack(vm_, names_, memory_, thread.handle);
    std::erase_if(java.monitors, [&](const HeldMonitor& held) { return held.address == thread.resource; });
    view.stack = std::make_shared<const Stack>(std::move(java.stack));
    view.held_monitors = std::move(java.monitors);
  }

 private:
  static bool is_java_thread(const ThreadState& thread) {
    return thread.activity == Activity::mounted || thread.activity == Activity::os_thread;
  }

  [[nodiscard]] std::uint64_t id_of(Address thread) const {
    return objects_.heap().class_of(thread) != 0 ? memory_.value<std::uint64_t>(thread + layout_.thread_id)
                                                 : 0;
  }

  [[nodiscard]] std::uint64_t id_on(Address java_thread) const {
    return java_thread != 0 ? id_of(objects_.heap().follow_handle(java_thread + layout_.vthread)) : 0;
  }

  // These return the resource's address, which for a monitor is its object's.
  Address await_monitor(Address monitor) {
    const Address object = monitor != 0 ? objects_.follow_handle(monitor + layout_.monitor_object) : 0;
    if (objects_.heap().class_of(object) == 0) return 0;
    places_[object] = {ResourceKind::monitor, monitor};
    return object;
  }

  Address await_lock(Address thread) {
    const Address blocker = objects_.follow(thread, "parkBlocker");
    const Address klass = blocker != 0 ? objects_.heap().class_of(blocker) : 0;
    const auto [entry, added] = is_lock_.try_emplace(klass);
    if (added)
      entry->second =
          klass != 0 && objects_.class_name(blocker).starts_with("java.util.concurrent.locks.Reentrant");
    if (!entry->second) return 0;
    places_.try_emplace(blocker, Awaited{ResourceKind::lock, blocker});
    return blocker;
  }

  Address awaited_by(Address java_thread, Address thread, std::uint32_t status) {
    const jvm_facts facts = read_facts(vm_, memory_, java_thread);
    switch (jvm_classify(&facts)) {
      case JVM_CLASS_INIT:
        places_[facts.awaited_class] = {ResourceKind::class_init, facts.awaited_class};
        return facts.awaited_class;
      case JVM_MONITOR_WAIT:
        return (status & kBlockedOnMonitor) != 0 ? await_monitor(facts.waiting_monitor) : 0;
      case JVM_MONITOR_ENTER:
        return await_monitor(facts.pending_monitor);
      case JVM_PARK:
        return await_lock(thread);
      default:
        return 0;
    }
  }

  std::optional<ThreadState> state_of_java_thread(Address java_thread) {
    objects_.take_doubt();
    const Address thread = objects_.follow_handle(java_thread + layout_.vthread);
    const Address holder =
        objects_.follow(objects_.follow_handle(java_thread + layout_.thread_object), "holder");
    const auto status = objects_.number<std::uint32_t>(holder, "threadStatus");
    const std::uint64_t id = id_of(thread);
    if (id == 0) return std::nullopt;
    ThreadState state{.key = id, .id = id, .handle = java_thread};
    state.activity = objects_.heap().class_of(thread) == vm_.virtual_thread_class ? Activity::mounted
                                                                                  : Activity::os_thread;
    state.resource = awaited_by(java_thread, thread, status);
    state.timed = state.resource != 0 && (status & kWaitsWithTimeout) != 0;
    state.doubtful = objects_.take_doubt() && state.resource != 0;
    objects_of_[id] = thread;
    return state;
  }

  std::optional<ThreadState> state_of_virtual_thread(Address thread) {
    using State = VirtualThreads::State;
    objects_.take_doubt();
    const State doing = virtual_.state_of(thread);
    const std::uint64_t id = id_of(thread);
    if (doing == State::elsewhere || id == 0) return std::nullopt;
    ThreadState state{.key = id, .id = id, .handle = thread};
    state.activity = doing == State::runnable ? Activity::runnable : Activity::unmounted;
    state.timed = doing == State::timed;
    if (doing == State::blocked || doing == State::runnable)
      state.resource = await_monitor(virtual_.monitor_awaited_by(thread));
    if (state.resource == 0) state.resource = await_lock(thread);
    state.doubtful = (objects_.take_doubt() || list_in_doubt_) && state.resource != 0;
    return state;
  }

  void add_java_thread(Address java_thread, Census& census) {
    const auto state = state_of_java_thread(java_thread);
    const bool mounted = state && state->activity == Activity::mounted;
    const Address own = objects_.heap().follow_handle(java_thread + layout_.thread_object);
    if (mounted || objects_.class_name(own) == "jdk.internal.misc.CarrierThread") {
      const auto os_thread = memory_.value<Address>(java_thread + layout_.os_thread);
      census.carriers.push_back({memory_.value<Pid>(os_thread + vm_.tables.field("OSThread::_thread_id")), 0,
                                 mounted ? state->key : 0});
      if (!mounted) return;
    }
    if (state) census.threads.push_back(*state);
  }

  void add_virtual_thread(Address thread, Census& census) {
    const auto state = state_of_virtual_thread(thread);
    if (state && objects_of_.emplace(state->key, thread).second) census.threads.push_back(*state);
  }

  ResourceState read_monitor(Address monitor, Address object) {
    ResourceState state{ResourceKind::monitor, objects_.class_name(object)};
    const auto owner = memory_.value<std::uint64_t>(monitor + layout_.monitor_owner);
    state.free = owner == 0;
    state.holder = id_on(find_monitor_owner(vm_, memory_, owner, object));
    if (state.holder != 0 || layout_.owner_id == 0) return state;
    if (owner > JVM_LAST_OWNER_MARK) state.holder = owner;
    if (owner != JVM_ANONYMOUS_OWNER) return state;
    // It was locked before anyone waited, so only its holder knows. That thread has unmounted.
    if (!frozen_locks_) {
      frozen_locks_.emplace();
      for (const auto& [id, thread] : objects_of_) {
        for (const Address locked : virtual_.frozen_locks_of(thread)) frozen_locks_->emplace(locked, id);
      }
    }
    const auto found = frozen_locks_->find(object);
    if (found != frozen_locks_->end() &&
        std::ranges::count(virtual_.frozen_locks_of(objects_of_[found->second]), object) != 0)
      state.holder = found->second;
    return state;
  }

  ResourceState read_lock(Address synchronizer) {
    const std::string name = objects_.class_name(synchronizer);
    const Address writer = objects_.follow(synchronizer, "exclusiveOwnerThread");
    // Of several readers, only the first is on record.
    const Address holder = writer != 0 ? writer : objects_.follow(synchronizer, "firstReader");
    met_ = {holder,
            objects_.follow(objects_.follow(objects_.follow(synchronizer, "head"), "next"), "waiter")};
    const std::size_t start = name.rfind('.') + 1;
    return {ResourceKind::lock, name.substr(start, name.find('$') - start), id_of(holder),
            holder == 0 && objects_.number<std::uint32_t>(synchronizer, "state") == 0};
  }

  ResourceState read_resource(Address resource) {
    const Awaited awaited = places_[resource];
    if (awaited.kind == ResourceKind::monitor) return read_monitor(awaited.place, resource);
    if (awaited.kind == ResourceKind::lock) return read_lock(awaited.place);
    return {ResourceKind::class_init,
            Metadata(vm_.tables, memory_).class_name(resource).value_or(std::string(kUnreadable)),
            id_on(memory_.value<Address>(resource + layout_.class_init_thread))};
  }

  const Vm& vm_;
  const jvm_layout& layout_;
  Names& names_;
  PagedMemory memory_;
  FieldCache fields_;
  Objects objects_;
  VirtualThreads virtual_;
  std::unordered_map<ThreadKey, Address> objects_of_;
  std::unordered_map<Address, Awaited> places_;
  std::unordered_map<Address, bool> is_lock_;  // by class
  std::optional<std::unordered_map<Address, ThreadKey>> frozen_locks_;
  std::unordered_set<Address> doubted_;
  std::vector<Address> met_;
  bool list_in_doubt_ = false;
};

}  // namespace

std::unique_ptr<ThreadReader> make_thread_reader(const Vm& vm, Names& names, const Memory& live) {
  return std::make_unique<Threads>(vm, names, live);
}

}  // namespace pintrace::hotspot
