#include "api/lifecycle.hpp"

#include <pthread.h>

#include <array>
#include <green/monitor.hpp>

#include "scheduling/wait.hpp"

namespace green::detail {
namespace {

void finish(Task& self) noexcept {
  // This is a loop because a value's destructor may use another thread-local value, which makes a new table.
  while (self.extras != nullptr) const auto values = std::move(self.extras);
  if (self.record.holds != nullptr) release_abandoned_monitors(self);
  publish_end(self);
}

// A pthread key, because its destructor runs after those of `thread_local` objects, which may use the
// runtime.
struct OsTaskKey {
  OsTaskKey() {
    const int error = pthread_key_create(&key, [](void* value) {
      Task& task = *static_cast<Task*>(value);
      const pthread_key_t own_key = never_destroyed<OsTaskKey>().key;
      pthread_setspecific(own_key, &task);
      finish(task);
      pthread_setspecific(own_key, nullptr);
      release(task);
    });
    if (error != 0) throw_system_error("pthread_key_create", error);
  }
  pthread_key_t key{};
};

}  // namespace

GREEN_OPAQUE Task& os_thread_task() {
  const pthread_key_t key = never_destroyed<OsTaskKey>().key;
  if (void* known = pthread_getspecific(key)) return *static_cast<Task*>(known);
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  Task& task = new_task(nullptr, name.data());
  task.set_status(PINTRACE_RUNNABLE);
  pthread_setspecific(key, &task);
  return task;
}

void thread_main() {
  Task& self = *Carrier::current()->mounted();
  self.carrier->begin_thread(self);
  come_back_mounted(self);
  try {
    self.body();
  } catch (...) {
    self.failure = std::current_exception();
  }
  self.body.reset();
  finish(self);
  self.carrier->depart(self, Carrier::Departure::exit, PINTRACE_TERMINATED);
}

}  // namespace green::detail
