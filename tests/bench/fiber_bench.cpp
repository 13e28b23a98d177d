#include <boost/fiber/all.hpp>
#include <thread>

#include "harness.hpp"

namespace {

namespace fibers = boost::fibers;

class Fibers {
 public:
  template <class Function>
  fibers::fiber spawn(Function function) {
    return fibers::fiber(function);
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
