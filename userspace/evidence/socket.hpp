#pragma once

#include "model/snapshot.hpp"
#include "system/kernel/process_tables.hpp"

namespace pintrace {

// What the kernel's record of one socket means. It refers to that record.
class Socket {
 public:
  Socket(const OpenFile& file, bool was_accepted) : file_(file), was_accepted_(was_accepted) {}

  [[nodiscard]] const OpenFile& file() const { return file_; }
  [[nodiscard]] bool is_listener() const { return file_.phase == PHASE_LISTEN; }
  // Whether it is a TCP or unix stream that has had a peer.
  [[nodiscard]] bool is_connection() const;
  [[nodiscard]] bool was_accepted() const { return was_accepted_; }
  [[nodiscard]] Turn turn() const;
  // Since the last byte in either direction, or else since the handshake.
  [[nodiscard]] std::optional<Nanos> silence() const;
  [[nodiscard]] std::string own_address() const;
  [[nodiscard]] std::string peer() const;

  // Without its peer, and without whether it is listened to.
  [[nodiscard]] Connection as_connection() const;
  [[nodiscard]] Descriptor as_descriptor() const;

 private:
  [[nodiscard]] bool is_connecting() const;
  [[nodiscard]] bool has_timers() const;
  [[nodiscard]] Turn turn_on_tcp() const;

  const OpenFile& file_;
  bool was_accepted_;
};

// The least time that can have passed while the kernel's timer has counted so many ticks.
inline Nanos least_time_of(std::uint32_t ticks) { return time_of_ticks(std::max(ticks, 1U) - 1); }

}  // namespace pintrace
