#include <boost/fiber/all.hpp>
#include <boost/version.hpp>
#include <thread>

#include "harness.hpp"

namespace {

namespace fibers = boost::fibers;

// Keeps its stacks, as green does. Boost's own pool is for one thread only, and slower.
class PooledStack {
 public:
  static boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = kSize;
    const std::lock_guard held(lock_);
    if (free_.empty()) return boost::context::fixedsize_stack(kSize).allocate();
    stack.sp = free_.back();
    free_.pop_back();
    return stack;
  }

  static void deallocate(boost::context::stack_context& stack) {
    const std::lock_guard held(lock_);
    free_.push_back(stack.sp);
  }

 private:
  // Not a multiple of a page, or the tops of all stacks would compete for the same lines of the cache.
  static constexpr std::size_t kSize = std::size_t{64} * 1024 + 320;
  static inline fibers::detail::spinlock lock_;
  static inline std::vector<void*> free_;
};

class Fibers {
 public:
  template <class Function>
  fibers::fiber spawn(Function function) {
    return fibers::fiber(std::allocator_arg, PooledStack(), function);
  }
  static void yield() { boost::this_fiber::yield(); }

  void take_turns(int player, int turns) {
    for (int count = 0; count < turns; ++count) {
      std::unique_lock held(mutex_);
      while (turn_ != player) changed_.wait(held);
      turn_ = 1 - player;
      changed_.notify_one();
    }
  }

 private:
  fibers::mutex mutex_;
  fibers::condition_variable changed_;
  int turn_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const bench::Arguments arguments(argc, argv);
  if (arguments.row == "version") {
    std::printf("%d.%d\n", BOOST_VERSION / 100'000, BOOST_VERSION / 100 % 1000);
    return 0;
  }
  const auto steal_work = [&] {
    fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(
        static_cast<std::uint32_t>(arguments.carriers));
  };
  fibers::promise<void> finished;
  const fibers::shared_future<void> end = finished.get_future();
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < arguments.carriers) {
    helpers.emplace_back([&] {
      steal_work();
      end.wait();
    });
  }
  if (!helpers.empty()) steal_work();
  Fibers library;
  library.spawn([&] { bench::run_row(library, arguments); }).join();
  // Boost's carriers steal from one another while they shut down, and can crash in doing so.
  std::fflush(stdout);
  std::_Exit(0);
}
