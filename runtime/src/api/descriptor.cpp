#include "api/descriptor.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <deque>
#include <green/error.hpp>
#include <mutex>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green::detail {
namespace {

struct DescriptorPool {
  std::mutex mutex;
  std::deque<Descriptor> all;
  Descriptor* free = nullptr;
};

[[noreturn]] void throw_closed() { throw Error(Errc::closed, "the socket is closed"); }

}  // namespace

DescriptorHandle Descriptor::open(UniqueFd fd) {
  auto& pool = never_destroyed<DescriptorPool>();
  std::unique_lock held(pool.mutex);
  DescriptorHandle descriptor(pool.free != nullptr ? std::exchange(pool.free, pool.free->next_free_)
                                                   : &pool.all.emplace_back());
  held.unlock();
  descriptor->fd_ = std::move(fd);
  descriptor->watched_by_ = 0;
  descriptor->hung_up_ = false;
  descriptor->users_ = 1;  // being open counts as a use
  return descriptor;
}

void DescriptorRecycler::operator()(Descriptor* descriptor) const noexcept {
  descriptor->close();
  auto& pool = never_destroyed<DescriptorPool>();
  const std::lock_guard held(pool.mutex);
  descriptor->next_free_ = std::exchange(pool.free, descriptor);
}

void Descriptor::close() noexcept {
  const std::uint32_t users = users_.fetch_or(kClosed);
  if ((users & kClosed) != 0) return;
  if (users > 1) shutdown(fd_.get(), SHUT_RDWR);  // wakes the threads that wait in poll(2)
  signal(true, true);
  leave();
}

void Descriptor::enter() {
  std::uint32_t users = users_.load();
  do {
    if ((users & kClosed) != 0) throw_closed();
  } while (!users_.compare_exchange_weak(users, users + 1));
}

void Descriptor::leave() noexcept {
  if (users_.fetch_sub(1) == (kClosed | 1)) fd_ = {};
}

void Descriptor::on_events(std::uint32_t events) noexcept {
  const bool broken = (events & (EPOLLHUP | EPOLLERR)) != 0;
  const bool hung_up = broken || (events & EPOLLRDHUP) != 0;
  if (hung_up) hung_up_ = true;
  signal(hung_up || (events & EPOLLIN) != 0, broken || (events & EPOLLOUT) != 0);
}

void Descriptor::signal(bool in, bool out) noexcept {
  const auto advance = [](Side& side) {
    side.events.store(side.events.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return side.waiters.pop_all();
  };
  std::unique_lock held(lock_);
  Waiter* readers = in ? advance(side(Direction::in)) : nullptr;
  Waiter* writers = out ? advance(side(Direction::out)) : nullptr;
  held.unlock();
  grant(readers);
  grant(writers);
}

Descriptor::Use::Use(Descriptor* descriptor, Direction direction, Deadline deadline)
    : descriptor_(descriptor), self_(current_task()), direction_(direction), deadline_(deadline) {
  interruptible_checkpoint(self_);
  if (descriptor_ == nullptr) throw_closed();
  descriptor_->enter();
}

void Descriptor::Use::throw_if_closed() const {
  if ((descriptor_->users_.load() & kClosed) != 0) throw_closed();
}

void Descriptor::Use::await_ready() {
  Side& side = descriptor_->side(direction_);
  if (!unready_) {
    // After a call that drained the socket, the next one would fail, so wait before trying it. That works
    // only if our poller gets the socket's events. A pinned thread tries first, because data may have arrived
    // and its wait would be reported as a pin.
    events_seen_ = side.events.load(std::memory_order_acquire);
    const bool drained =
        side.drained_at.load(std::memory_order_relaxed) == events_seen_ && !descriptor_->hung_up_;
    if (!drained || !self_.is_green() || descriptor_->watched_by_ != self_.group->id() ||
        self_.pin_causes() != 0 || deadline_.has_passed()) {
      return;
    }
  }
  const bool tried = std::exchange(unready_, false);
  const Outcome outcome = await_event();
  throw_if_closed();
  if (!succeeded(self_, outcome) && tried) throw Error(Errc::timed_out, "the socket's deadline passed");
  events_seen_ = side.events.load(std::memory_order_acquire);
}

void Descriptor::Use::found_drained() noexcept {
  descriptor_->side(direction_).drained_at.store(events_seen_, std::memory_order_relaxed);
}

Outcome Descriptor::Use::await_event() {
  Wait wait(self_, PINTRACE_IO, nullptr, deadline_);
  wait.for_purpose(direction_ == Direction::in ? PINTRACE_FOR_INPUT : PINTRACE_FOR_OUTPUT, descriptor_);
  wait.record().descriptor = fd();
  if (!wait.unmounts()) {
    for (bool ready = false;;
         ready = wait.block_on_fd(fd(), direction_ == Direction::in ? POLLIN : POLLOUT)) {
      wait.halt_while_suspended();
      if (ready) return Outcome::done;
      if (wait.interrupted()) return Outcome::interrupted;
      if (wait.expired()) return Outcome::timed_out;
    }
  }
  if (descriptor_->watched_by_ != self_.group->id()) {
    self_.group->poller().watch(fd(), *descriptor_);
    descriptor_->watched_by_ = self_.group->id();
  }
  Side& side = descriptor_->side(direction_);
  std::unique_lock held(descriptor_->lock_);
  const bool closed = (descriptor_->users_.load() & kClosed) != 0;
  if (closed || side.events.load(std::memory_order_relaxed) != events_seen_) return Outcome::done;
  return wait.in_queue(side.waiters, held, Interrupts::heeded);
}

}  // namespace green::detail
