// What glibc and musl keep to themselves, found by what a live process has there.
#pragma once

#include <optional>
#include <span>

#include "bpf/abi/thread_key.h"
#include "system/process/memory.hpp"

namespace pintrace {

// A thread, and what it has stored under one pthread key.
struct KeyedThread {
  Address pthread = 0;
  Address value = 0;
};

// The one of these that belongs to a pthread_t, or 0.
Address thread_pointer_of(Address pthread, std::span<const Address> thread_pointers);

// The first thread tells where that key is, and most of them must confirm it, the way that the kernel will
// read it. So they should be the oldest and the newest. `thread_pointers` are the kernel's, of all threads.
std::optional<thread_key> find_thread_key(const Memory& memory, std::span<const KeyedThread> threads,
                                          std::span<const Address> thread_pointers);

// An unlocked mutex, then a condition variable on the monotonic clock, and then one on the wall clock.
struct MutexWithConditions {
  static constexpr std::size_t kMostWords = 36;

  std::uint32_t size = 0;
  std::uint32_t futex = 0;  // the offset of the word on which threads wait for the mutex

  static std::optional<MutexWithConditions> at_start_of(std::span<const std::uint32_t, kMostWords> words);
};

}  // namespace pintrace
