#include <pthread.h>

#include <condition_variable>
#include <green/blocking.hpp>
#include <mutex>
#include <thread>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green::detail {
namespace {

struct Job : Waiter {
  Job(Task& caller, const std::function<void()>& its_work) : Waiter{.task = &caller}, work(its_work) {}

  const std::function<void()>& work;
  std::exception_ptr failure;
};

// The OS threads that run blocking calls. The pool grows with demand and shrinks when idle. Once it has
// reached its limit, further jobs wait in a queue.
class BlockingPool {
 public:
  void submit(Job& job) {
    const std::lock_guard held(mutex_);
    if (jobs_queued_ >= idle_workers_ && workers_ < kMostWorkers) {
      std::thread(&BlockingPool::work, this).detach();
      ++workers_;
    }
    jobs_.push_back(job);
    ++jobs_queued_;
    has_job_.notify_one();
  }

 private:
  static constexpr std::size_t kMostWorkers = 512;
  static constexpr std::chrono::seconds kLongestIdle{10};

  void work() {
    pthread_setname_np(pthread_self(), "green-blocking");
    std::unique_lock held(mutex_);
    for (;;) {
      ++idle_workers_;
      const bool has_job = has_job_.wait_for(held, kLongestIdle, [&] { return !jobs_.empty(); });
      --idle_workers_;
      if (!has_job) break;
      auto* job = static_cast<Job*>(jobs_.pop());
      --jobs_queued_;
      held.unlock();
      try {
        job->work();
      } catch (...) {
        job->failure = std::current_exception();
      }
      grant(job);
      held.lock();
    }
    --workers_;
  }

  std::mutex mutex_;
  std::condition_variable has_job_;
  WaitQueue jobs_;
  std::size_t jobs_queued_ = 0;
  std::size_t workers_ = 0;
  std::size_t idle_workers_ = 0;
};

}  // namespace

void run_on_pool(const std::function<void()>& work) {
  Task& self = current_task();
  checkpoint(self);
  if (!self.is_green()) return work();
  Job job(self, work);
  never_destroyed<BlockingPool>().submit(job);
  Wait(self, PINTRACE_PARK)
      .for_purpose(PINTRACE_FOR_RESULT, &job)
      .until([&] { return job.granted.load(std::memory_order_acquire); }, Interrupts::ignored);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace green::detail
