// Tells AddressSanitizer and ThreadSanitizer about stack switches. Empty in other builds.
#pragma once

#include <cstddef>
#include <span>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define GREEN_ASAN 1
#include <sanitizer/asan_interface.h>
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define GREEN_TSAN 1
#include <sanitizer/tsan_interface.h>
#endif

namespace green::detail {

class SanitizerFiber {
 public:
#if defined(GREEN_ASAN)
  void start_on(std::span<std::byte> stack) noexcept {
    // The previous thread on this stack never returned from its outermost frames, so they are still poisoned.
    __asan_unpoison_memory_region(stack.data(), stack.size());
    *this = {};
    bottom_ = stack.data();
    size_ = stack.size();
  }
  void start_on_os_thread() noexcept {}
  void destroy() noexcept {}
  void leave_for(SanitizerFiber& next, bool forever) noexcept {
    next.came_from_ = this;
    __sanitizer_start_switch_fiber(forever ? nullptr : &fake_stack_, next.bottom_, next.size_);
  }
  // This is also how we learn the bounds of a carrier's own stack.
  void arrive() noexcept {
    __sanitizer_finish_switch_fiber(fake_stack_, &came_from_->bottom_, &came_from_->size_);
  }

 private:
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  void* fake_stack_ = nullptr;
  SanitizerFiber* came_from_ = nullptr;
#elif defined(GREEN_TSAN)
  void start_on(std::span<std::byte> /*stack*/) noexcept { fiber_ = __tsan_create_fiber(0); }
  void start_on_os_thread() noexcept { fiber_ = __tsan_get_current_fiber(); }
  void destroy() noexcept { __tsan_destroy_fiber(fiber_); }
  [[gnu::always_inline]] void leave_for(SanitizerFiber& next, bool /*forever*/) noexcept {
    __tsan_switch_to_fiber(next.fiber_, 0);
  }
  void arrive() noexcept {}

 private:
  void* fiber_ = nullptr;
#else
  void start_on(std::span<std::byte> /*stack*/) noexcept {}
  void start_on_os_thread() noexcept {}
  void destroy() noexcept {}
  void leave_for(SanitizerFiber& /*next*/, bool /*forever*/) noexcept {}
  void arrive() noexcept {}
#endif
};

}  // namespace green::detail
