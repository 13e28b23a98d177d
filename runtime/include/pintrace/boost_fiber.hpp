// Makes Boost.Fiber traceable. On each OS thread that runs fibers:
//
//     boost::fibers::use_scheduling_algorithm<pintrace::Traced<>>();
//
// One source file must define PINTRACE_IMPLEMENTATION, as probes.h says.
#pragma once

#include <pintrace/probes.h>

#include <boost/fiber/algo/round_robin.hpp>
#include <boost/fiber/context.hpp>
#include <chrono>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

namespace pintrace {

// Wraps round_robin, shared_work or work_stealing, and takes its arguments.
template <class Algorithm = boost::fibers::algo::round_robin>
class Traced : public Algorithm {
 public:
  template <class... Arguments>
  explicit Traced(Arguments&&... arguments) : Algorithm(std::forward<Arguments>(arguments)...) {
    if (carrier_ == nullptr) throw std::bad_alloc();
    fiber_.size = sizeof fiber_;
    fiber_.status = PINTRACE_RUNNABLE;
    fiber_.scheduler = scheduler_;
    __atomic_store_n(&scheduler_->size, sizeof *scheduler_, __ATOMIC_RELAXED);
    __atomic_add_fetch(&scheduler_->carriers, 1, __ATOMIC_RELAXED);
    mount(boost::fibers::context::active());
  }
  Traced(const Traced&) = delete;
  Traced& operator=(const Traced&) = delete;
  ~Traced() override {
    __atomic_sub_fetch(&scheduler_->carriers, 1, __ATOMIC_RELAXED);
    pintrace_carrier_stop(carrier_);
  }

  void awakened(boost::fibers::context* fiber) noexcept override {
    if (!is_dispatcher(fiber)) __atomic_add_fetch(&scheduler_->runnable, 1, __ATOMIC_RELAXED);
    Algorithm::awakened(fiber);
  }

  boost::fibers::context* pick_next() noexcept override {
    boost::fibers::context* next = Algorithm::pick_next();
    if (next == nullptr) return next;
    if (!is_dispatcher(next)) __atomic_sub_fetch(&scheduler_->runnable, 1, __ATOMIC_RELAXED);
    mount(next);
    return next;
  }

 private:
  // That is the fiber in which the thread waits for work.
  static bool is_dispatcher(const boost::fibers::context* fiber) {
    return fiber->is_context(boost::fibers::type::dispatcher_context);
  }

  // Fibers are not listed, so one record stands for whichever is mounted.
  void mount(const boost::fibers::context* fiber) {
    fiber_.id = reinterpret_cast<std::uintptr_t>(fiber);
    fiber_.name = fiber->is_context(boost::fibers::type::main_context) ? "main fiber" : "fiber";
    pintrace_mount(carrier_, is_dispatcher(fiber) ? nullptr : &fiber_);
  }

  // Under round_robin, a fiber stays on its thread. The other algorithms have one pool for all threads.
  static inline pintrace_scheduler shared_{};
  pintrace_scheduler own_{};
  pintrace_scheduler* scheduler_ =
      std::is_same_v<Algorithm, boost::fibers::algo::round_robin> ? &own_ : &shared_;
  pintrace_carrier* carrier_ = pintrace_carrier_start(scheduler_);
  pintrace_thread fiber_{};
};

}  // namespace pintrace
