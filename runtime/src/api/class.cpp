#include <green/class.hpp>
#include <green/error.hpp>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green {
namespace {

std::atomic<std::uint64_t> next_class_id{1};

template <class Action>
class AtExit {
 public:
  explicit AtExit(Action action) : action_(action) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

}  // namespace

Class::Class(std::string_view name, std::function<void()> initializer, Class* superclass)
    : name_(name), id_(next_class_id++), initializer_(std::move(initializer)), superclass_(superclass) {
  record_ = {.size = sizeof record_, .kind = PINTRACE_CLASS, .name = name_.c_str(), .owner = 0};
  if (superclass_ != nullptr) ++superclass_->users_;
}

Class::~Class() {
  // Waits for the initializing thread to release the lock. A thread that saw the class initialized may
  // already be destroying it.
  const std::lock_guard held(lock_);
  if (superclass_ != nullptr) --superclass_->users_;
}

void Class::initialize() {
  detail::Task& self = detail::current_task();
  detail::checkpoint(self);
  std::unique_lock held(lock_);
  if (state() == ClassState::uninitialized) {
    ++users_;
    record_.owner = reinterpret_cast<std::uint64_t>(&self);
    state_ = ClassState::initializing;
    held.unlock();
    return run_initializers(self);
  }
  if (state() == ClassState::initializing) {
    if (record_.owner == reinterpret_cast<std::uint64_t>(&self)) return;
    ++users_;
    const AtExit leave([this] { --users_; });
    await_initializer(self, held);
    if (state() != ClassState::erroneous) return;
    throw_erroneous();
  }
  if (state() == ClassState::erroneous) throw_erroneous();
}

void Class::throw_erroneous() const {
  throw Error(Errc::class_erroneous, "class " + name_ + " cannot be used: its initialization failed");
}

void Class::run_initializers(detail::Task& self) {
  auto outcome = ClassState::erroneous;
  const char* outer = self.initializing;
  const AtExit leave([&] {
    self.initializing = outer;
    finish(outcome);
  });
  if (superclass_ != nullptr) superclass_->ensure_initialized();
  self.initializing = name_.c_str();
  if (initializer_) initializer_();
  outcome = ClassState::initialized;
}

void Class::await_initializer(detail::Task& self, std::unique_lock<detail::SpinLock>& guard) {
  detail::Wait wait(self, PINTRACE_CLASS_INIT, &record_);
  wait.note_owner(reinterpret_cast<detail::Task*>(record_.owner));
  PINTRACE_FIRE(class_init_wait_start, &self.record, &wait.record());
  wait.in_queue(waiters_, guard, detail::Interrupts::ignored);
  PINTRACE_FIRE(class_init_wait_end, &self.record, &wait.record());
}

void Class::finish(ClassState outcome) noexcept {
  std::unique_lock held(lock_);
  record_.owner = 0;
  --users_;
  state_ = outcome;
  detail::Waiter* waiters = waiters_.pop_all();
  held.unlock();
  detail::grant(waiters);
}

}  // namespace green
