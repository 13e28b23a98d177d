#include <green/error.hpp>
#include <green/timer.hpp>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green {

Timer::Timer(Scheduler& scheduler, Deadline first, std::function<void()> function,
             std::optional<Timeout> period) {
  const auto interval = period ? period->length() : Clock::duration::zero();
  if (period && interval == Clock::duration::zero()) {
    throw Error(Errc::invalid_argument, "a timer's period must be longer than zero");
  }
  cancelled_->purpose_ = PINTRACE_FOR_TIMER;
  thread_ =
      scheduler.spawn("timer", [cancelled = cancelled_, function = std::move(function), first, interval] {
        for (auto next = first.time(); !cancelled->acquire_until(next);) {
          function();
          if (interval == Clock::duration::zero()) return;
          next += ((Clock::now() - next) / interval + 1) * interval;
        }
      });
}

void Timer::cancel() noexcept {
  cancelled_->release();
  detail::Task& self = detail::current_task();
  detail::Task& runner = thread_.task();
  std::unique_lock held(runner.lock);
  if (&self == &runner || runner.is_finished()) return;
  detail::Wait(self, PINTRACE_PARK)
      .for_purpose(PINTRACE_FOR_THREAD, &runner.record)
      .in_queue(runner.joiners, held, detail::Interrupts::ignored);
}

}  // namespace green
