#include "runtimes/python/python_threads.hpp"

#include "runtimes/python/asyncio.hpp"
#include "runtimes/snapshot_builder.hpp"

namespace pintrace::python {
namespace {

class PythonThreads final : public ThreadReader {
 public:
  PythonThreads(const Symbols& symbols, std::shared_ptr<const Memory> live, ReadOsWait read_wait)
      : symbols_(symbols), live_(std::move(live)), read_wait_(std::move(read_wait)) {}

  Snapshot take_snapshot() override {
    python_.reset();
    return look_again({});
  }

  Snapshot look_again(std::span<const Actor> sample) override {
    Snapshot snapshot;
    try {
      if (!python_) python_ = Interpreter::discover(symbols_, PagedMemory(*live_));
      if (!python_) throw Error("its interpreter has yet to start");
      snapshot = take_python_snapshot(*python_, *live_, read_wait_, sample);
    } catch (const Error& error) {
      snapshot = unreadable_snapshot(error);
    }
    loads_ = snapshot.loads;
    recheck_.reset();
    return snapshot;
  }

  Read<std::vector<Load>> read_loads() override { return loads_; }

  // Only a snapshot finds the owners of locks, so one serves all the threads that are asked about at one
  // time.
  Read<bool> is_unchanged(const Actor& thread, const Resource* resource) override {
    if (!python_) return Failed();
    if (!recheck_) recheck_ = take_python_snapshot(*python_, *live_, read_wait_);
    const auto now = std::ranges::find(recheck_->actors, thread.key, &Actor::key);
    if (now == recheck_->actors.end()) return recheck_->gaps.empty() ? Read<bool>(false) : Failed();
    const auto held = recheck_->resources.find(now->resource);
    return now->kind == thread.kind && now->resource == thread.resource && now->stamp == thread.stamp &&
           now->timed == thread.timed &&
           (resource == nullptr || (held != recheck_->resources.end() && held->second == *resource));
  }

  // The snapshot has those of all threads.
  std::vector<std::string> read_names(std::span<const Actor* const> threads) override {
    std::vector<std::string> names(threads.size(), std::string(kUnreadable));
    if (!python_) return names;
    const PagedMemory paged(*live_);
    Objects objects(*python_, paged);
    for (std::size_t index = 0; index < threads.size(); ++index) {
      const auto name =
          try_read([&] { return name_of(objects, read_task(objects, threads[index]->handle)); });
      if (name && threads[index]->is_task) names[index] = *name;
    }
    return names;
  }

  void wait(Nanos time) override {
    recheck_.reset();
    live_->wait(time);
  }

 private:
  Symbols symbols_;
  std::shared_ptr<const Memory> live_;
  ReadOsWait read_wait_;
  std::optional<Interpreter> python_;
  std::vector<Load> loads_;  // as of the latest snapshot
  std::optional<Snapshot> recheck_;
};

}  // namespace

std::unique_ptr<ThreadReader> make_thread_reader(const Symbols& symbols, std::shared_ptr<const Memory> live,
                                                 ReadOsWait read_wait) {
  return std::make_unique<PythonThreads>(symbols, std::move(live), std::move(read_wait));
}

}  // namespace pintrace::python
