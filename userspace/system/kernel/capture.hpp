#pragma once

#include <cstring>

#include "base/time.hpp"
#include "bpf/abi/records.h"
#include "system/process/memory.hpp"

namespace pintrace {

// An event before decoding: its times, and a copy of the memory that explains it.
struct Capture {
  static constexpr Address kLaterKernelSide = KERNEL_SIDE_ADDRESS + sizeof(kernel_side);

  capture_header header{};
  MemoryImage memory;

  [[nodiscard]] Nanos start() const { return Nanos(header.start_ns); }
  [[nodiscard]] Nanos end() const { return Nanos(header.end_ns); }
  [[nodiscard]] Nanos duration() const { return end() - start(); }
  [[nodiscard]] bool is_run() const { return header.kind == KIND_BUSY || header.kind == KIND_LONG_TURN; }
  [[nodiscard]] bool holds_carrier() const { return header.kind < KIND_BUSY || is_run(); }
  [[nodiscard]] bool has(capture_flag flag) const { return (header.flags & flag) != 0; }

  Read<kernel_side> kernel() const {
    const auto later = memory.read<kernel_side>(kLaterKernelSide);
    return later ? later : memory.read<kernel_side>(KERNEL_SIDE_ADDRESS);
  }

  [[nodiscard]] bool is_sample() const { return header.weight_ns != 0; }
  [[nodiscard]] bool is_event() const {
    return !has(CAPTURE_FOR_NAMES) && !has(CAPTURE_FOR_RUN) && !is_sample();
  }
  // The address of the path that a blocked call opens, or 0.
  [[nodiscard]] Address opened_path() const { return header.kind == KIND_BLOCKED ? header.opened_path : 0; }

  // Brings an open event up to a later header of it.
  void update_times(const capture_header& later) {
    header.end_ns = later.end_ns;
    header.sleep_ns = later.sleep_ns;
    header.runqueue_ns = later.runqueue_ns;
    header.kernel_cpu_ns = later.kernel_cpu_ns;
    header.fault_wait_ns = later.fault_wait_ns;
    if (!is_run()) return;
    header.kind = later.kind;
    header.sequence = later.sequence;
  }

  // For one without user memory. What the kernel knows of it is newer than in `earlier`, and stays.
  void take_memory_of(const Capture& earlier) {
    const auto side = kernel();
    const auto releaser = memory.read<waker>(RELEASER_ADDRESS);
    memory = earlier.memory;
    if (releaser) memory.add(RELEASER_ADDRESS, std::as_bytes(std::span(&*releaser, 1)));
    if (side) memory.add(kLaterKernelSide, std::as_bytes(std::span(&*side, 1)));
    header.thread = earlier.header.thread;
    header.flags &= static_cast<std::uint16_t>(~CAPTURE_NO_COPY);
  }

  // From a header and the regions that follow it.
  static Capture unpack(std::span<const std::byte> bytes) {
    Capture capture;
    std::memcpy(&capture.header, bytes.data(), sizeof capture.header);
    capture.memory = MemoryImage(bytes.subspan(sizeof capture.header, capture.header.body_size));
    return capture;
  }
};

}  // namespace pintrace
