#include "runtimes/hotspot/threads/java_threads.hpp"

#include <algorithm>

#include "runtimes/hotspot/threads/java_snapshot.hpp"
#include "runtimes/hotspot/threads/scheduler.hpp"
#include "runtimes/snapshot_builder.hpp"

namespace pintrace::hotspot {
namespace {

using namespace std::chrono_literals;

constexpr Patience kSnapshotPatience{2s, 60s};

class JavaThreads final : public ThreadReader {
 public:
  JavaThreads(Pid pid, Library library, std::shared_ptr<const Memory> live)
      : pid_(pid), library_(std::move(library)), live_(std::move(live)) {}

  Snapshot take_snapshot() override { return start_anew(/*with_running_stacks=*/true); }

  // The classes that list virtual threads are loaded with the first of them.
  Snapshot look_again(std::span<const Actor> sample) override {
    if (!jvm_ ||
        (jvm_->vm.root_container_class == 0 &&
         try_read([&] { return jvm_->vm.is_initialized(*live_, jvm_->vm.virtual_thread_class); }) != false))
      return start_anew(/*with_running_stacks=*/false);
    forget_moves();
    jvm_->steady.renew(kSnapshotPatience);
    // What has failed once may be due to a class that was read wrongly.
    if (std::exchange(had_gaps_, false)) jvm_->classes.clear();
    jvm_->classes.clear_if_stale(jvm_->vm, *live_);
    return keep(take_java_snapshot(*jvm_, *places_, {pid_, queues_, sample}));
  }

  Read<Pause> read_pause() override {
    if (!std::exchange(has_tried_discovery_, true) && !jvm_) is_newly_discovered_ = !discover();
    if (!jvm_) return Failed();
    const auto in_pause = live_->read<std::uint8_t>(jvm_->vm.layout.in_pause);
    const auto total = live_->read<Nanos>(jvm_->vm.pause_time);
    if (!in_pause || total.has_failed()) return Failed();
    Pause pause{*in_pause != 0, total ? std::optional(*total) : std::nullopt, {}};
    for (const Address counter : jvm_->vm.collection_times) {
      const auto time = live_->read<Nanos>(counter);
      if (!time) return Failed();
      pause.collector_total += *time;
    }
    return pause;
  }

  Read<std::vector<Load>> read_loads() override {
    std::vector<Load> loads;
    if (!jvm_ || !succeeds([&] { loads = hotspot::read_loads(jvm_->vm, jvm_->objects); })) return Failed();
    std::ranges::copy(loops_, std::back_inserter(loads));
    return loads;
  }

  void wait(Nanos time) override { live_->wait(time); }

  Read<bool> is_unchanged(const Actor& thread, const Resource* resource) override {
    bool same = false;
    const bool was_read = with_state_of(thread, [&](const std::optional<JavaThreadState>& now) {
      same = now && is_same_wait(thread, now->state) &&
             (resource == nullptr || resource->kind == WaitKind::pool ||
              (is_owned(resource->kind) ? has_same_owner(*now, *resource)
                                        : jvm_->links.is_pending(now->blocker)));
    });
    return was_read ? Read<bool>(same) : Failed();
  }

  std::vector<std::string> read_names(std::span<const Actor* const> threads) override {
    std::vector<std::string> names(threads.size(), std::string(kUnreadable));
    std::unordered_map<ActorKey, std::size_t> missing;
    // In batches, so that a collection costs only one.
    constexpr std::size_t kBatch = 2048;
    for (std::size_t first = 0; first < threads.size(); first += kBatch) {
      const std::size_t end = std::min(first + kBatch, threads.size());
      const bool was_read = succeeds([&] {
        for (std::size_t index = first; index < end; ++index)
          names[index] = try_read([&] {
                           return name_of(object_of(*threads[index]));
                         }).value_or(std::string(kUnreadable));
      });
      for (std::size_t index = first; index < end; ++index) {
        if (!was_read) names[index] = kUnreadable;
        if (names[index] == kUnreadable) missing.emplace(threads[index]->key, index);
      }
    }
    if (missing.empty()) return names;
    for (const auto& [key, index] : missing) {
      if (has_java_thread(*threads[index]))
        succeeds([&, at = index] { names[at] = name_of(object_of(*threads[at])); });
    }
    find_objects_again([&](ActorKey key, Address object) {
      if (const auto wanted = missing.find(key); wanted != missing.end())
        names[wanted->second] = name_of(object);
    });
    return names;
  }

 private:
  static bool has_java_thread(const Actor& thread) { return thread.own_tid != 0; }

  Snapshot start_anew(bool with_running_stacks) {
    forget_moves();
    if (const auto failure = std::exchange(is_newly_discovered_, false) ? std::nullopt : discover())
      return unreadable_snapshot(*failure);
    return keep(take_java_snapshot(*jvm_, *places_, {pid_, queues_, {}, with_running_stacks}));
  }

  Snapshot keep(JavaSnapshot found) {
    found_ = std::move(found);
    had_gaps_ = !found_.snapshot.gaps.empty();
    loops_.clear();
    std::ranges::copy_if(found_.snapshot.loads, std::back_inserter(loops_), &Load::has_queue_in_kernel);
    return std::move(found_.snapshot);
  }

  void forget_moves() {
    moved_.clear();
    passes_ = 0;
  }

  // Returns what went wrong, if anything did. A thread that starts or ends can spoil one try.
  std::optional<Error> discover() {
    constexpr int kMostTries = 3;
    places_.reset();
    for (int tries = 1;; ++tries) {
      try {
        places_.emplace(jvm_.emplace(library_, *live_, kSnapshotPatience).vm, *live_);
        return std::nullopt;
      } catch (const Error& error) {
        jvm_.reset();
        if (tries == kMostTries) return error;
      }
    }
  }

  bool succeeds(const std::function<void()>& read) {
    return jvm_->steady.run(read) == SteadyReader::Outcome::done;
  }
  std::string name_of(Address thread) { return jvm_->objects.heap().name_of(thread).require(); }

  // Throws ReadError if the collector has moved it.
  Address object_of(const Actor& thread) {
    const Address running =
        has_java_thread(thread)
            ? jvm_->objects.heap().follow_handle(thread.handle + jvm_->vm.layout.vthread).value_or(0)
            : 0;
    if (running != 0 && try_read([&] { return jvm_->waits.id_of(running); }) == thread.id) return running;
    const auto moved = moved_.find(thread.key);
    const Address object = moved != moved_.end()     ? moved->second
                           : has_java_thread(thread) ? 0
                                                     : thread.handle;
    if (jvm_->waits.id_of(object) != thread.id) throw ReadError();
    return object;
  }

  void find_objects_again(const std::function<void(ActorKey, Address)>& also) {
    // Each pass is as slow as a snapshot, and threads that have ended are never found.
    constexpr int kMostPasses = 8;
    if (++passes_ > kMostPasses) return;
    jvm_->for_each_virtual_thread([&](Address object) {
      const ActorKey key = jvm_->waits.id_of(object);
      moved_[key] = object;
      also(key, object);
    });
  }

  // Runs `use` with the thread's present state, which is nothing if it has mounted, unmounted or ended.
  bool with_state_of(const Actor& thread,
                     const std::function<void(const std::optional<JavaThreadState>&)>& use) {
    const auto read = [&] {
      const auto now = has_java_thread(thread) ? jvm_->waits.read_java_thread(thread.handle)
                                               : jvm_->waits.read_unmounted(object_of(thread));
      use(now && now->state.id == thread.id ? now : std::nullopt);
    };
    if (jvm_->steady.attempt(read) == SteadyReader::Outcome::done) return true;
    if (!has_java_thread(thread) || !jvm_->vm.monitors_pin) find_objects_again([](ActorKey, Address) {});
    return succeeds(read);
  }

  // A resource's address tells it from others only for as long as objects stay where they are.
  bool is_same_wait(const Actor& then, const Actor& now) const {
    // The JVM knows only of the lock or the queue inside a pool.
    if (then.kind == WaitKind::pool) return now.activity == then.activity && now.kind != WaitKind::running;
    const bool may_have_moved =
        jvm_->steady.epoch() != found_.first_epoch || jvm_->vm.layout.forwarding != JVM_NO_FORWARDING;
    return now.activity == then.activity && (then.timed || !now.timed) &&
           (may_have_moved ? (now.resource != 0) == (then.resource != 0) : now.resource == then.resource);
  }

  bool has_same_owner(const JavaThreadState& thread, const Resource& then) {
    JavaResourceState now = jvm_->waits.read_resource(thread.awaited);
    const auto hidden = found_.hidden_owners.find(thread.awaited.monitor);
    if (now.owner_is_hidden && hidden != found_.hidden_owners.end()) {
      const Address owner =
          object_of({.key = hidden->second.id, .id = hidden->second.id, .handle = hidden->second.object});
      if (std::ranges::count(jvm_->waits.virtual_threads().frozen_locks_of(owner), thread.awaited.address) !=
          0)
        now.state.holder.actor = hidden->second.id;
    }
    return now.state == then;
  }

  Pid pid_;
  Library library_;
  std::shared_ptr<const Memory> live_;
  std::optional<LiveJvm> jvm_;
  bool has_tried_discovery_ = false;
  bool is_newly_discovered_ = false;  // and no snapshot has used that yet
  bool had_gaps_ = false;
  std::optional<JavaPlaces> places_;
  std::unordered_map<ActorKey, Address> moved_;  // where the threads' objects were found after the snapshot
  WorkQueues queues_;
  JavaSnapshot found_;
  std::vector<Load> loops_;  // as of the latest snapshot
  int passes_ = 0;
};

}  // namespace

std::unique_ptr<ThreadReader> make_thread_reader(Pid pid, Library library,
                                                 std::shared_ptr<const Memory> live) {
  return std::make_unique<JavaThreads>(pid, std::move(library), std::move(live));
}

}  // namespace pintrace::hotspot
