// Suspend, resume and stop.
#include <green/error.hpp>
#include <green/thread.hpp>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green {

void Thread::suspend() const {
  detail::Task& target = live_task();
  if ((target.requests.fetch_or(detail::kSuspend) & detail::kSuspend) != 0) {
    throw Error(Errc::already_suspended, "thread " + name() + " is already suspended");
  }
  if (&target == &detail::current_task()) detail::checkpoint(target);
}

void Thread::resume() const {
  detail::Task& target = live_task();
  const std::uint32_t requests = target.requests.fetch_and(~detail::kSuspend);
  if ((requests & detail::kSuspend) == 0) {
    throw Error(Errc::not_suspended, "thread " + name() + " is not suspended");
  }
  if ((requests & (detail::kHalted | detail::kStop)) != 0) detail::wake(target);
}

bool Thread::is_suspended() const { return task().has_request(detail::kSuspend) && !task_->is_finished(); }

void Thread::stop(std::exception_ptr exception) const {
  detail::Task& target = live_task();
  if (!target.has_request(detail::kSuspend)) {
    throw Error(Errc::not_suspended, "thread " + name() + " is not suspended; suspend it first");
  }
  // The bit is set before the thread is seen as blocked, and stays set until its whole wait is over.
  if ((target.status() & PINTRACE_UNMOUNTED) != 0) {
    throw Error(Errc::opaque_frame,
                "opaque frame: thread " + name() + " is unmounted, and cannot be stopped");
  }
  if (!exception) exception = std::make_exception_ptr(Error(Errc::stopped, "the thread was stopped"));
  const std::lock_guard held(target.lock);
  std::swap(target.stop_exception, exception);
  target.requests.fetch_or(detail::kStop);
}

}  // namespace green
