#pragma once

#include <pintrace/probes.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <green/detail/caller_frame.hpp>
#include <green/detail/spin_lock.hpp>
#include <green/detail/wait_queue.hpp>
#include <mutex>
#include <string>
#include <string_view>

namespace green {

enum class ClassState { uninitialized, initializing, initialized, erroneous };

// Something that is initialized once, on first use, by the rules for a Java class. One made directly belongs
// to the program itself and is never unloaded; see ClassLoader for the others.
class Class {
 public:
  // The superclass must outlive this class.
  explicit Class(std::string_view name, std::function<void()> initializer = {}, Class* superclass = nullptr);
  Class(const Class&) = delete;
  Class& operator=(const Class&) = delete;
  ~Class();

  // The first caller initializes the superclass and then runs the initializer, pinned, and gets what they
  // throw. Its own further calls return at once. Other threads wait, pinned and ignoring interrupts. After a
  // failure, all of them get Errc::class_erroneous.
  void ensure_initialized() {
    if (state() != ClassState::initialized) initialize();
    detail::keep_caller_frame();
  }

  [[nodiscard]] ClassState state() const noexcept { return state_.load(std::memory_order_acquire); }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  // Ids are never reused.
  [[nodiscard]] std::uint64_t id() const noexcept { return id_; }

 private:
  friend class ClassLoader;

  void initialize();
  void run_initializers(detail::Task& self);
  void await_initializer(detail::Task& self, std::unique_lock<detail::SpinLock>& guard);
  void finish(ClassState outcome) noexcept;
  [[noreturn]] void throw_erroneous() const;

  pintrace_resource record_{};
  std::string name_;
  std::uint64_t id_;
  std::function<void()> initializer_;
  Class* superclass_;
  std::atomic<ClassState> state_{ClassState::uninitialized};
  // Threads inside initialize(), and subclasses: while there are any, the class cannot be unloaded.
  std::atomic<std::uint32_t> users_{0};
  detail::SpinLock lock_;
  detail::WaitQueue waiters_;
};

}  // namespace green
