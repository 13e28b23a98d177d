// Where HotSpot keeps what we read, as its own tables say. A JVM is read by the names that it has, whatever
// its release.
#pragma once

#include <cstdint>
#include <optional>

#include "bpf/abi/hotspot.h"
#include "runtimes/hotspot/vm/vm_tables.hpp"

namespace pintrace::hotspot {

// The address of one part of a compiled method: the sum of a base and of up to two members.
struct CompiledPart {
  std::uint32_t base = 0;  // a member that points to the base; without one, the base is the method's blob
  Member first, second;
};

struct CompiledOffsets {
  std::uint32_t method = 0;
  std::uint32_t original_pc = 0;
  CompiledPart code, descriptors, descriptors_end, scopes, metadata, constants;
  std::vector<CompiledPart> deopt_handlers;
};

struct ZgcOffsets {
  Address globals = 0;
  std::uint32_t stale_bits = 0, offset_mask = 0;  // in the globals
  std::uint32_t heap = 0;                         // in the CollectedHeap
  std::uint32_t heap_size = 0, page_allocator = 0, page_table = 0;
  std::uint32_t table = 0;  // of the one forwarding table; the generational heap does not export its two
  std::uint32_t map = 0;    // in a table
  zgc_layout forwarding{};  // its offsets alone
};

// Running bytecode names a method or a field by its entry in one of the constant pool's caches.
struct CacheOffsets {
  std::uint32_t entries = 0;  // in the cache, of the pointer to them; 0 if they follow the cache itself
  std::uint32_t first_entry = 0, entry_size = 0, pool_index = 0;
};

struct CallOffsets {
  std::uint32_t cache = 0;  // in the pool
  CacheOffsets methods, fields, dynamic_calls;
  std::uint32_t total_words = 0;  // in a method's constant part
  // The flags of the optional tables at its end.
  std::uint32_t has_annotations = 0, has_generic_signature = 0, has_parameters = 0, has_throws = 0,
                has_handlers = 0;
};

// An Address is that of a variable. The others are offsets of members, or sizes.
struct Offsets {
  // Throws if a name is missing that nothing can do without. Fills in the layout's exported offsets.
  Offsets(const VmTables& tables, jvm_layout& layout);

  Address major_version = 0, version_text = 0, arguments = 0, argument_count = 0, command = 0;
  Address flags = 0, flag_count = 0, counters = 0, can_redefine = 0;
  std::uint32_t flag_size = 0, flag_name = 0, flag_value = 0;
  std::uint32_t first_counter = 0, counter_count = 0, counter_size = 0, counter_name = 0, counter_value = 0;
  std::int32_t stack_locking_mode = -1;

  Address heap = 0, oop_base = 0, oop_shift = 0, class_base = 0, class_shift = 0;
  std::uint32_t heap_start = 0, heap_words = 0, collections = 0, in_pause = 0, class_in_mark_shift = 0;
  std::optional<ZgcOffsets> single_zgc, generational_zgc;

  std::uint32_t own_tid = 0, pthread = 0;

  Address object_class = 0, vm_symbols = 0;
  std::uint32_t class_name = 0, layout_helper = 0, super = 0, mirror = 0, next_class = 0, loader_data = 0;
  std::uint32_t field_stream = 0, field_array = 0;  // a class has one of the two
  std::uint32_t lowest_digit = 1;                   // see Unsigned5Reader
  std::uint32_t class_pool = 0, methods = 0, init_state = 0, fully_initialized = 0;
  std::uint32_t loader = 0, loaded_classes = 0, is_hidden = 0;
  std::uint32_t symbol_length = 0, symbol_text = 0, pool_size = 0, pool_class = 0, source_file = 0;
  std::uint32_t byte_array = 0, pointer_array = 0;  // where the elements of the JVM's own arrays start
  std::uint32_t constant_part = 0, method_code = 0, constant_part_size = 0, method_pool = 0, method_name = 0;
  std::uint32_t code_size = 0, method_flags = 0, has_lines = 0;
  std::optional<CallOffsets> calls;

  Address code_heaps = 0, interpreter = 0, call_stub_return = 0;
  std::uint32_t list_data = 0, list_size = 0, code_start = 0, code_end = 0, segment_map = 0,
                segment_shift = 0;
  std::uint32_t block_used = 0, block_size = 0, blob_name = 0, blob_size = 0, frame_size = 0;
  std::uint32_t stubs_start = 0, stubs_size = 0, call_anchor = 0;
  Member blob_header_size;
  std::uint32_t upcall_anchor = 0;  // 0 where it is not exported, and is the stub's last member
  std::optional<CompiledOffsets> compiled;
};

// The few that tell whether a JVM has started. They are the same in every process, given the library's bias.
struct StartOffsets {
  // Nothing while the library's constructors have yet to fill in the tables.
  static std::optional<StartOffsets> find(const VmTables& tables, const Memory& memory, Address bias);

  Address thread_list = 0;  // less the bias; 0 for a JVM that has no such list, and will be refused
  std::uint32_t list_length = 0;
};

// Throws NothingToTrace for a release that is too old.
void require_known_release(const VmTables& tables, const Memory& memory);

}  // namespace pintrace::hotspot
