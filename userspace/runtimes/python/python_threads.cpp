#include "runtimes/python/python_threads.hpp"

#include "runtimes/python/asyncio.hpp"

namespace pintrace::python {
namespace {

class PythonThreads final : public ThreadReader {
 public:
  PythonThreads(const Symbols& symbols, std::shared_ptr<const Memory> live, ReadOsWait read_wait)
      : symbols_(symbols), live_(std::move(live)), read_wait_(std::move(read_wait)) {}

  Census take_census() override {
    python_.reset();
    return look_again({});
  }

  Census look_again(std::span<const ThreadState> sample) override {
    Census census;
    try {
      if (!python_) python_ = Interpreter::discover(symbols_, PagedMemory(*live_));
      if (!python_) throw Error("its interpreter has yet to start");
      census = take_python_census(*python_, *live_, read_wait_, sample);
    } catch (const Error& error) {
      const std::string_view text = error.what();
      census.note_unchecked("any thread, since " + std::string(text.substr(0, text.find(';'))));
    }
    loads_ = census.loads;
    recheck_.reset();
    return census;
  }

  Read<std::vector<Load>> read_loads() override { return loads_; }

  // Only a census finds the owners of locks, so one serves all the threads that are asked about at one time.
  Read<bool> is_unchanged(const ThreadState& thread, const ResourceState* resource) override {
    if (!python_) return Failed();
    if (!recheck_) recheck_ = take_python_census(*python_, *live_, read_wait_);
    const auto now = std::ranges::find(recheck_->threads, thread.key, &ThreadState::key);
    if (now == recheck_->threads.end()) return recheck_->not_checked.empty() ? Read<bool>(false) : Failed();
    const auto held = recheck_->resources.find(now->resource);
    return now->kind == thread.kind && now->resource == thread.resource && now->stamp == thread.stamp &&
           now->timed == thread.timed &&
           (resource == nullptr || (held != recheck_->resources.end() && held->second == *resource));
  }

  // The census has those of all threads.
  std::vector<std::string> read_names(std::span<const ThreadState* const> threads) override {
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
  std::vector<Load> loads_;  // as of the latest census
  std::optional<Census> recheck_;
};

}  // namespace

std::unique_ptr<ThreadReader> make_thread_reader(const Symbols& symbols, std::shared_ptr<const Memory> live,
                                                 ReadOsWait read_wait) {
  return std::make_unique<PythonThreads>(symbols, std::move(live), std::move(read_wait));
}

}  // namespace pintrace::python
