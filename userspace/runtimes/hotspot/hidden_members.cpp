// The machine code and the sizes of pthread's types are those of x86-64 with glibc.
#include "runtimes/hotspot/hidden_members.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <tuple>

#include "runtimes/hotspot/code_cache.hpp"
#include "runtimes/hotspot/metadata.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::uint32_t kPointer = sizeof(Address);

// An unparked thread's Parker.
struct Parker {
  std::uint32_t permits;
  std::int32_t condition;
  std::array<std::uint32_t, 10> mutex;
  std::array<std::array<std::uint32_t, 12>, 2> conditions;

  // The first condition variable is on the monotonic clock. glibc 2.41 moved the word that says so.
  [[nodiscard]] bool is_plausible() const {
    constexpr std::uint32_t kMonotonic = 2;
    const auto clock_of = [&](std::size_t which) {
      return conditions.at(which)[7] | conditions.at(which)[9];
    };
    return permits <= 1 && condition == -1 && mutex[0] == 0 && mutex[2] == 0 && clock_of(0) == kMonotonic &&
           clock_of(1) == 0;
  }
};

std::set<std::uint32_t> parkers_in(const jvm_layout& layout, const Memory& memory, Address thread) {
  std::set<std::uint32_t> found;
  for (std::uint32_t offset = layout.thread_state & ~7U; offset + sizeof(Parker) <= layout.thread_size;
       offset += kPointer) {
    if (memory.require<Parker>(thread + offset).is_plausible()) found.insert(offset);
  }
  return found;
}

// Each thread has a block of its own, which starts with counts.
bool are_statistics(const Memory& memory, std::span<const Address> threads, std::uint32_t offset) {
  std::set<Address> blocks;
  for (const Address thread : threads) {
    const Address block = memory.require(thread + offset);
    const auto enters = memory.read<std::uint64_t>(block);
    if (!enters || *enters > UINT32_MAX || !blocks.insert(block).second) return false;
  }
  return true;
}

// The word is null or a class, and one of the next two is the thread's event for Thread.sleep, which points
// back to the thread.
bool is_awaited_class(const Vm& vm, const Memory& memory, Address thread, std::uint32_t offset) {
  const Address klass = memory.require(thread + offset);
  if (klass != 0 && !Metadata(vm.offsets, memory).class_name(klass)) return false;
  return std::ranges::any_of(
      memory.require<std::array<Address, 2>>(thread + offset + kPointer), [&](Address event) {
        return std::ranges::count(memory.read_or_zero<std::array<Address, 32>>(event), thread) != 0;
      });
}

}  // namespace

std::uint32_t find_thread_slot(const Vm& vm, const Memory& memory, std::span<const Address> threads) {
  constexpr std::size_t kSearchedWords = 288;  // glibc's struct pthread
  std::array<std::size_t, kSearchedWords> votes{};
  for (const Address thread : threads) {
    const Address pthread = memory.require(memory.require(thread + vm.layout.os_thread) + vm.offsets.pthread);
    std::array<Address, kSearchedWords> words{};
    std::ignore = memory.read_some(pthread, std::as_writable_bytes(std::span(words)));
    for (std::size_t index = 0; index < kSearchedWords; ++index)
      votes.at(index) += words.at(index) == thread ? 1 : 0;
  }
  const auto* best = std::ranges::max_element(votes);
  return 2 * *best > threads.size() ? static_cast<std::uint32_t>(best - votes.data()) * kPointer : 0;
}

std::uint32_t find_continuation_entry(std::string_view stubs) {
  constexpr std::string_view kLoadStackPointer = "\x49\x8b\xa7";  // mov rsp, [r15 + disp32]
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; (at = stubs.find(kLoadStackPointer, at)) != std::string::npos;) {
    at += kLoadStackPointer.size();
    std::uint32_t offset = 0;
    stubs.copy(reinterpret_cast<char*>(&offset), sizeof offset, at);
    offsets.insert(offset);
  }
  return offsets.size() == 1 ? *offsets.begin() : 0;
}

void find_parker(Vm& vm, const Memory& memory, std::span<const Address> threads) {
  std::set<std::uint32_t> found;
  for (const Address thread : threads) found.merge(parkers_in(vm.layout, memory, thread));
  if (found.size() != 1) return;
  const std::uint32_t parker = *found.begin();
  // JDK 17 has a word for biased locking in between.
  const std::uint32_t after =
      parker + std::uint32_t{sizeof(Parker)} + (vm.has_virtual_threads() ? 0 : kPointer);
  vm.layout.park_condition = parker + std::uint32_t{offsetof(Parker, condition)};
  vm.layout.park_mutex = parker + std::uint32_t{offsetof(Parker, mutex)};
  if (are_statistics(memory, threads, parker - kPointer)) vm.layout.statistics = parker - kPointer;
  if (std::ranges::all_of(threads,
                          [&](Address thread) { return is_awaited_class(vm, memory, thread, after); }))
    vm.layout.awaited_class = after;
}

// Continuation.enterSpecial fills in a new entry. The last two members that it clears in a row are the
// size of the arguments and the pin count.
Read<std::uint32_t> find_pin_count(const Vm& vm, const Memory& memory) {
  using namespace std::string_view_literals;
  constexpr std::string_view kStore = "\xc7\x44\x24";  // mov dword [rsp + disp8], imm32
  constexpr std::size_t kLength = 8;
  const Address method = Metadata(vm.offsets, memory).find_method(vm.continuation_class, "enterSpecial");
  const Address blob = method != 0 ? memory.require(method + vm.offsets.method_code) : 0;
  if (blob == 0) return Absent();
  const std::string code = CodeCache(vm.offsets, memory).contents_of(blob);
  const auto clears = [&](std::size_t at) {
    const std::string_view instruction = std::string_view(code).substr(at, kLength);
    return instruction.starts_with(kStore) && instruction.ends_with("\0\0\0\0"sv);
  };
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; at + 3 * kLength <= code.size(); ++at) {
    if (clears(at) && clears(at + kLength) && !clears(at + 2 * kLength))
      offsets.insert(static_cast<std::uint8_t>(code[at + kLength + kStore.size()]));
  }
  if (offsets.size() != 1 || *offsets.begin() >= JVM_ENTRY_SIZE) return Absent();
  return *offsets.begin();
}

bool find_zgc_tables(Vm& vm, const Memory& memory) {
  const bool generational = vm.layout.forwarding == JVM_ZGC_GENERATIONAL;
  const auto& offsets = generational ? vm.offsets.generational_zgc : vm.offsets.single_zgc;
  if (!offsets) return false;
  zgc_layout& zgc = vm.layout.zgc = offsets->forwarding;
  const Address globals = memory.require(offsets->globals);
  const Address heap = memory.require(vm.offsets.heap) + offsets->heap;
  zgc.stale_bits = memory.require(globals + offsets->stale_bits);
  zgc.offset_mask = memory.require(memory.require(globals + offsets->offset_mask));
  if (!generational) {
    zgc.old_table = memory.require(heap + offsets->table + offsets->map);
    zgc.granules = memory.require(heap + offsets->table);
    return offsets->table != 0;
  }
  // The two generations are members of the heap, and each starts like this.
  struct Generation {
    std::uint8_t is_old;
    Address page_allocator, page_table;
    std::uint64_t table_size;
    Address table;
  };
  const Address page_table = heap + offsets->page_table;
  int found = 0;
  for (Address at = heap; at + sizeof(Generation) <= heap + offsets->heap_size; at += kPointer) {
    const auto one = memory.require<Generation>(at);
    if (one.page_allocator != heap + offsets->page_allocator || one.page_table != page_table ||
        one.table_size - 1 > zgc.offset_mask >> ZGC_GRANULE_SHIFT || one.is_old > 1)
      continue;
    (one.is_old != 0 ? zgc.old_table : zgc.young_table) = one.table;
    zgc.granules = one.table_size;
    ++found;
  }
  return found == 2 && zgc.young_table != 0 && zgc.old_table != 0;
}

}  // namespace pintrace::hotspot
