#include "system/process/c_library.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "system/arch/processor.hpp"

namespace pintrace {
namespace {

constexpr Address kLargestDescriptor = 2560;  // glibc's struct pthread

// The offset from a pthread_t to its pointer to the values of its keys.
//
// The values are never looked for near the descriptor itself. musl has them at a distance that grows with
// each library that brings thread-local data, so what fits an old thread would miss the later ones.
Address find_pointer_to_values(const Memory& memory, Address pthread) {
  constexpr Address kGlibcValuesSize = 512;  // they come right before that pointer
  std::array<Address, kLargestDescriptor / sizeof(Address)> words{};
  std::ignore = memory.read_some(pthread, std::as_writable_bytes(std::span(words)));
  for (Address offset = kGlibcValuesSize; offset < kLargestDescriptor; offset += sizeof(Address)) {
    if (words.at(offset / sizeof(Address)) == pthread + offset - kGlibcValuesSize) return offset;
  }
  return processor::kMuslKeyValues;
}

}  // namespace

// It is at the start of the descriptor on x86-64, and at its end on aarch64.
Address thread_pointer_of(Address pthread, std::span<const Address> thread_pointers) {
  const auto found = std::ranges::find_if(
      thread_pointers, [&](Address pointer) { return pointer - pthread <= kLargestDescriptor; });
  return found != thread_pointers.end() ? *found : 0;
}

std::optional<thread_key> find_thread_key(const Memory& memory, std::span<const KeyedThread> threads,
                                          std::span<const Address> thread_pointers) {
  constexpr std::size_t kMostKeys = 128;
  const KeyedThread& first = threads.front();
  const Address pointer = first.pthread + find_pointer_to_values(memory, first.pthread);
  std::array<Address, kMostKeys> values{};
  std::ignore = memory.read_some(memory.read_or_zero(pointer), std::as_writable_bytes(std::span(values)));
  const auto* found = std::ranges::find(values, first.value);
  if (found == values.end()) return std::nullopt;
  const thread_key key{static_cast<std::int32_t>(pointer - thread_pointer_of(first.pthread, thread_pointers)),
                       static_cast<std::uint32_t>(found - values.begin()) * std::uint32_t{sizeof(Address)}};
  // A thread that is starting or ending has no value.
  const auto confirming = std::ranges::count_if(threads, [&](const KeyedThread& thread) {
    const Address at =
        thread_pointer_of(thread.pthread, thread_pointers) + static_cast<Address>(std::int64_t{key.values});
    return memory.read<Address>(memory.read_or_zero(at) + key.place) == thread.value;
  });
  return 2 * confirming > std::ssize(threads) ? std::optional(key) : std::nullopt;
}

std::optional<MutexWithConditions> MutexWithConditions::at_start_of(
    std::span<const std::uint32_t, kMostWords> words) {
  constexpr std::uint32_t kWord = 4, kConditionWords = 12, kMuslMutexSize = 40;
  if (words[0] != 0 || words[1] != 0 || words[2] != 0) return std::nullopt;
  // glibc 2.41 moved the word that has the clock.
  const auto glibc_clock = [&](std::uint32_t which) {
    const std::uint32_t start = processor::kGlibcMutexSize / kWord + which * kConditionWords;
    return words[start + 7] | words[start + 9];
  };
  if (glibc_clock(0) == 2 && glibc_clock(1) == 0)
    return MutexWithConditions{processor::kGlibcMutexSize + 2 * kConditionWords * kWord, 0};
  // Without waiters, musl's have nothing but their clock.
  std::array<std::uint32_t, kMuslMutexSize / kWord + 2 * kConditionWords> musl{};
  musl[kMuslMutexSize / kWord + 4] = 1;
  if (std::ranges::equal(musl, words.first(musl.size()))) return MutexWithConditions{sizeof musl, kWord};
  return std::nullopt;
}

}  // namespace pintrace
