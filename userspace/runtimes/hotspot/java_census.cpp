#include "runtimes/hotspot/java_census.hpp"

#include <fmt/core.h>

#include "runtimes/hotspot/scheduler.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::hotspot {
namespace {

using Outcome = SteadyReader::Outcome;

// What one undisturbed attempt has read.
struct Part {
  std::vector<ThreadState> threads;
  std::vector<Address> objects;  // of those threads
  std::unordered_map<Address, std::pair<Awaited, JavaResourceState>> resources;
  std::unordered_map<ThreadKey, std::string> names;
  std::vector<CarrierState> carriers;
  std::size_t failures = 0;
};

class CensusTaker {
 public:
  explicit CensusTaker(LiveJvm& jvm) : jvm_(jvm), vm_(jvm.vm) {}

  JavaCensus take() && {
    census_.build = vm_.build;
    for (const std::string& limit : vm_.blind_spots) census_.note_unchecked(limit);
    bool tracks_all = true;
    note(jvm_.steady.run([&] {
      census_.loads = read_loads(vm_, jvm_.objects);
      tracks_all = jvm_.waits.virtual_threads().tracks_all();
    }),
         "the scheduler of virtual threads");
    result_.first_epoch = jvm_.steady.epoch();
    if (!tracks_all)
      census_.note_unchecked("virtual threads outside executors, since jdk.trackAllThreads is false");

    const Outcome outcome = jvm_.steady.run([&] { read_java_threads(); });
    if (outcome != Outcome::disturbed) keep_part();
    note(outcome, "platform threads and mounted ones");
    note(jvm_.for_each_part([&](std::span<const Address> threads) { read_unmounted(threads); },
                            [&] { keep_part(); }),
         "unmounted virtual threads");
    if (result_.objects.size() >= ThreadReader::kMostThreads || listed_most_)
      census_.note_unchecked(fmt::format("threads after the first {}", census_.threads.size()));
    find_hidden_owners();
    return std::move(result_);
  }

 private:
  void note(Outcome outcome, std::string_view what) {
    if (outcome != Outcome::done) census_.note_unchecked(describe_gap(what, outcome));
  }

  // One thread that cannot be read must not hide a deadlock among the others.
  template <class ReadOne>
  void read_each(std::span<const Address> threads, ReadOne read_one) {
    constexpr std::size_t kMostFailures = 100;
    constexpr int kMostTries = 3;
    for (const Address thread : threads) {
      for (int tries = 1; part_.failures <= kMostFailures; ++tries) {
        try {
          read_one(thread, /*again=*/tries > 1);
          break;
        } catch (const ReadError&) {
          // Its wait may have ended since its page was read.
          jvm_.steady.refresh();
          if (tries < kMostTries) continue;
          ++part_.failures;
          break;
        }
      }
    }
    if (part_.failures > 0) throw ReadError();
  }

  void add(const JavaThreadState& first) {
    // Reading a lock may find an owner that is in no container, and that waits for another.
    for (std::vector<JavaThreadState> todo{first}; !todo.empty();) {
      const JavaThreadState thread = todo.back();
      todo.pop_back();
      if (thread.awaited.address != 0 && !part_.resources.contains(thread.awaited.address)) {
        const JavaResourceState resource = jvm_.waits.read_resource(thread.awaited);
        part_.resources.try_emplace(thread.awaited.address, thread.awaited, resource);
        for (const Address other : resource.threads) {
          if (const auto state = jvm_.waits.read_unmounted(other)) todo.push_back(*state);
        }
      }
      part_.threads.push_back(thread.state);
      part_.objects.push_back(thread.object);
      if (thread.awaited.address != 0 || thread.state.activity <= Activity::runnable) add_name(thread);
    }
  }

  void add_name(const JavaThreadState& thread) {
    constexpr std::size_t kMostNames = 2048;
    if (result_.names.size() + part_.names.size() >= kMostNames) return;
    if (auto name = jvm_.objects.heap().name_of(thread.object))
      part_.names.emplace(thread.state.key, *std::move(name));
  }

  void read_java_thread(Address java_thread) {
    const auto thread = jvm_.waits.read_java_thread(java_thread);
    if (!thread) return;
    const Memory& memory = jvm_.steady.memory();
    const bool mounted = thread->state.activity == Activity::mounted;
    const Address own = jvm_.objects.follow_handle(java_thread + vm_.layout.thread_object);
    const bool is_carrier = mounted || jvm_.objects.class_name(own) == "jdk.internal.misc.CarrierThread";
    if (mounted || !is_carrier) add(*thread);
    if (!is_carrier) return;
    part_.carriers.push_back(
        {memory.require<Pid>(memory.require(java_thread + vm_.layout.os_thread) + vm_.offsets.own_tid), 0,
         mounted ? thread->state.key : 0, jvm_.objects.heap().name_of(own).require()});
  }

  void read_java_threads() {
    part_ = {};
    const std::vector<Address> threads = vm_.threads(jvm_.steady.live());
    listed_most_ = threads.size() == JVM_MOST_THREADS;
    read_each(threads, [&](Address java_thread, bool again) {
      const bool has_ended = again && std::ranges::count(vm_.threads(jvm_.steady.live()), java_thread) == 0;
      if (!has_ended) read_java_thread(java_thread);
    });
  }

  void read_unmounted(std::span<const Address> threads) {
    part_ = {};
    part_.threads.reserve(threads.size() + census_.threads.size());
    part_.objects.reserve(threads.size());
    listed_most_ |= threads.size() >= ThreadReader::kMostThreads;
    read_each(threads, [&](Address object, bool /*again*/) {
      if (const auto thread = jvm_.waits.read_unmounted(object)) add(*thread);
    });
  }

  void keep_part() {
    Part part = std::exchange(part_, {});
    // A monitor keeps the address that its object had when it was first met.
    std::unordered_map<Address, Address> renamed;
    for (auto& [address, entry] : part.resources) {
      const auto& [awaited, resource] = entry;
      const Address first =
          awaited.monitor != 0 ? monitors_.try_emplace(awaited.monitor, address).first->second : address;
      if (first != address) renamed.emplace(address, first);
      if (census_.resources.try_emplace(first, resource.state).second && resource.owner_is_hidden)
        without_owner_.push_back(awaited.monitor);
    }
    std::size_t kept = 0;
    if (part.threads.size() > result_.objects.size()) result_.objects.reserve(part.threads.capacity());
    for (std::size_t index = 0; index < part.threads.size(); ++index) {
      ThreadState& thread = part.threads[index];
      if (const auto found = renamed.find(thread.resource); found != renamed.end())
        thread.resource = found->second;
      if (result_.objects.emplace(thread.key, part.objects[index]).second) part.threads[kept++] = thread;
    }
    part.threads.resize(kept);
    // The larger list takes in the smaller, so that no large one exists twice.
    if (kept > census_.threads.size()) std::swap(part.threads, census_.threads);
    std::ranges::copy(part.threads, std::back_inserter(census_.threads));
    result_.names.merge(part.names);
    std::ranges::move(part.carriers, std::back_inserter(census_.carriers));
  }

  // Returns whether the monitor's owner is known now, or it has none.
  bool settle_owner(Address monitor) {
    ResourceState& state = census_.resources[monitors_[monitor]];
    if (const auto found = result_.hidden_owners.find(monitor); found != result_.hidden_owners.end()) {
      state.holder = found->second;
      return true;
    }
    JavaResourceState now;
    const Outcome outcome = jvm_.steady.run([&] {
      const bool is_gone = jvm_.objects.follow_handle(monitor + vm_.layout.monitor_object) == 0;
      now =
          is_gone ? JavaResourceState{state, {}} : jvm_.waits.read_resource(jvm_.waits.read_monitor(monitor));
    });
    if (outcome == Outcome::done) state = now.state;
    return outcome == Outcome::done && !now.owner_is_hidden;
  }

  // An owner that mounts or unmounts as we search is missed, so the search may take several rounds.
  void find_hidden_owners() {
    constexpr int kMostRounds = 3;
    for (int round = 0; round < kMostRounds && !without_owner_.empty(); ++round) {
      if (!vm_.monitors_pin) result_.hidden_owners.merge(jvm_.find_hidden_owners(without_owner_));
      std::erase_if(without_owner_, [&](Address monitor) { return settle_owner(monitor); });
    }
    for (const Address monitor : without_owner_)
      census_.note_unchecked("the owner of monitor " + census_.resources[monitors_[monitor]].name +
                             ", which was not found");
  }

  LiveJvm& jvm_;
  const Vm& vm_;
  JavaCensus result_;
  Census& census_ = result_.census;
  Part part_;
  std::unordered_map<Address, Address> monitors_;  // the census's address for each ObjectMonitor
  std::vector<Address> without_owner_;
  bool listed_most_ = false;
};

}  // namespace

JavaCensus take_java_census(LiveJvm& jvm) { return CensusTaker(jvm).take(); }

}  // namespace pintrace::hotspot
