#include "runtimes/hotspot/vm/hidden_members.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "runtimes/hotspot/vm/code_cache.hpp"
#include "runtimes/hotspot/vm/metadata.hpp"
#include "system/arch/processor.hpp"
#include "system/process/c_library.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::uint32_t kPointer = sizeof(Address);

// An unparked thread's Parker.
struct Parker {
  std::uint32_t permits;
  std::int32_t condition;
  std::array<std::uint32_t, MutexWithConditions::kMostWords> rest;
};

// By their offsets.
std::map<std::uint32_t, MutexWithConditions> parkers_in(const jvm_layout& layout, const Memory& memory,
                                                        Address thread) {
  std::map<std::uint32_t, MutexWithConditions> found;
  for (std::uint32_t offset = layout.thread_state & ~7U; offset + sizeof(Parker) <= layout.thread_size;
       offset += kPointer) {
    const auto parker = memory.require<Parker>(thread + offset);
    if (parker.permits > 1 || parker.condition != -1) continue;
    if (const auto rest = MutexWithConditions::at_start_of(parker.rest)) found.emplace(offset, *rest);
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

std::optional<thread_key> find_java_thread_key(const Vm& vm, const Memory& memory,
                                               std::span<const Address> thread_pointers) {
  constexpr std::ptrdiff_t kOldest = 3, kNewest = 2;
  std::vector<Address> threads = vm.threads(memory);
  if (std::ssize(threads) > kOldest + kNewest)
    threads.erase(threads.begin() + kOldest, threads.end() - kNewest);
  std::vector<KeyedThread> keyed;
  for (const Address thread : threads) {
    const Address pthread =
        memory.read_or_zero(memory.read_or_zero(thread + vm.layout.os_thread) + vm.offsets.pthread);
    if (pthread != 0 || keyed.empty()) keyed.push_back({pthread, thread});
  }
  return find_thread_key(memory, keyed, thread_pointers);
}

std::uint32_t find_continuation_entry(std::string_view stubs) {
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; at < stubs.size(); at += processor::kInstructionAlignment) {
    if (const auto offset = processor::loads_stack_pointer_from_thread(stubs.substr(at)))
      offsets.insert(*offset);
  }
  return offsets.size() == 1 ? *offsets.begin() : 0;
}

void find_parker(Vm& vm, const Memory& memory, std::span<const Address> threads) {
  std::map<std::uint32_t, MutexWithConditions> found;
  for (const Address thread : threads) found.merge(parkers_in(vm.layout, memory, thread));
  if (found.size() != 1) return;
  const auto [parker, rest] = *found.begin();
  const std::uint32_t mutex = parker + std::uint32_t{offsetof(Parker, rest)};
  // JDK 17 has a word for biased locking in between.
  const std::uint32_t after = mutex + rest.size + (vm.has_virtual_threads() ? 0 : kPointer);
  vm.layout.park_condition = parker + std::uint32_t{offsetof(Parker, condition)};
  vm.layout.park_mutex = mutex + rest.futex;
  if (are_statistics(memory, threads, parker - kPointer)) vm.layout.statistics = parker - kPointer;
  if (std::ranges::all_of(threads,
                          [&](Address thread) { return is_awaited_class(vm, memory, thread, after); }))
    vm.layout.awaited_class = after;
}

// Continuation.enterSpecial fills in a new entry. The last two members that it clears in a row are the
// size of the arguments and the pin count.
Read<std::uint32_t> find_pin_count(const Vm& vm, const Memory& memory) {
  constexpr std::size_t kLength = processor::kClearingStoreSize;
  const Address method = Metadata(vm.offsets, memory).find_method(vm.continuation_class, "enterSpecial");
  const Address blob = method != 0 ? memory.require(method + vm.offsets.method_code) : 0;
  if (blob == 0) return Absent();
  const std::string code = CodeCache(vm.offsets, memory).contents_of(blob);
  const auto cleared = [&](std::size_t at) {
    return processor::clears_int_on_stack(std::string_view(code).substr(at));
  };
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; at + 3 * kLength <= code.size(); at += processor::kInstructionAlignment) {
    const auto second = cleared(at + kLength);
    if (second && cleared(at) && !cleared(at + 2 * kLength)) offsets.insert(*second);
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
