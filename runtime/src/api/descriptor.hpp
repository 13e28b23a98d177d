#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <green/detail/spin_lock.hpp>
#include <green/detail/wait_queue.hpp>
#include <green/net.hpp>

#include "platform/system.hpp"
#include "scheduling/poller.hpp"
#include "scheduling/wait.hpp"

namespace green::detail {

enum class Direction : std::uint8_t { in, out };

// A non-blocking socket, and the threads that wait on it.
class Descriptor final : public Pollable {
 public:
  // One call on the socket. While any is under way the descriptor stays open, so its number cannot be reused.
  class Use {
   public:
    Use(Descriptor* descriptor, Direction direction, Deadline deadline);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { descriptor_->leave(); }

    [[nodiscard]] int fd() const noexcept { return descriptor_->fd_.get(); }

    // Waits until the system call is likely to succeed.
    void await_ready();
    // Notes that the call would have blocked.
    void found_unready() noexcept { unready_ = true; }
    // Notes that the call emptied the socket's buffer. The next call can then wait first instead of failing.
    void found_drained() noexcept;
    void throw_if_closed() const;

   private:
    Outcome await_event();

    Descriptor* descriptor_;
    Task& self_;
    Direction direction_;
    Deadline deadline_;
    std::uint64_t events_seen_ = 0;
    bool unready_ = false;
  };

  static DescriptorHandle open(UniqueFd fd);
  void close() noexcept;
  void on_events(std::uint32_t events) noexcept override;

 private:
  friend struct DescriptorRecycler;

  struct Side {
    std::atomic<std::uint64_t> events{1};
    std::atomic<std::uint64_t> drained_at{0};
    WaitQueue waiters;
  };
  static constexpr std::uint32_t kClosed = 1U << 31;

  Side& side(Direction direction) noexcept { return sides_[static_cast<std::size_t>(direction)]; }
  void signal(bool in, bool out) noexcept;
  void enter();
  void leave() noexcept;

  UniqueFd fd_;
  std::atomic<std::uint32_t> users_{0};  // the number of uses, and the bit kClosed
  std::atomic<std::uint64_t> watched_by_{0};
  std::atomic<bool> hung_up_{false};
  SpinLock lock_;
  std::array<Side, 2> sides_;
  Descriptor* next_free_ = nullptr;
};

}  // namespace green::detail
