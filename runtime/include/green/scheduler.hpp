#pragma once

#include <cstddef>
#include <green/detail/body.hpp>
#include <green/thread.hpp>
#include <green/time.hpp>
#include <memory>
#include <string_view>
#include <utility>

namespace green {

namespace detail {
class CarrierGroup;
}

struct SchedulerOptions {
  std::size_t carriers = 0;  // 0: one for each CPU that the process may use
  // Owning, entering or waiting on a monitor pins, as on JDK 21.
  bool monitors_pin = false;
  std::size_t stack_size = std::size_t{256} * 1024;
};

// Runs green threads on a fixed set of OS threads, the carriers.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  // Calls shutdown().
  ~Scheduler();

  template <class Function>
  Thread spawn(std::string_view name, Function function) {
    return start(name, &function, [](detail::Body& body, void* source) {
      body.assign(std::move(*static_cast<Function*>(source)));
    });
  }

  // Waits for every thread to finish, interrupting those still alive at `interrupt_at`, then stops the
  // carriers. From now on only this scheduler's own threads may spawn. Not to be called by one of them.
  void shutdown(Deadline interrupt_at = {});

  [[nodiscard]] std::size_t carriers() const noexcept;

 private:
  Thread start(std::string_view name, void* function, void (*store)(detail::Body&, void*));

  std::unique_ptr<detail::CarrierGroup> group_;
};

}  // namespace green
