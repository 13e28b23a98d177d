#include "runtimes/hotspot/vm/vm.hpp"

#include <algorithm>

#include "runtimes/hotspot/vm/code_cache.hpp"
#include "runtimes/hotspot/vm/hidden_members.hpp"
#include "runtimes/hotspot/vm/metadata.hpp"
#include "runtimes/hotspot/vm/settings.hpp"

namespace pintrace::hotspot {
namespace {

void cross_check(bool passed, std::string_view failure) {
  if (!passed) throw unknown_layout(failure);
}

Offsets resolve_offsets(const Library& library, const Memory& memory, jvm_layout& layout) {
  const VmTables tables(memory, library.symbols, library.bias);
  require_known_release(tables, memory);
  return {tables, layout};
}

jvm_forwarding forwarding_of(const Flags& flags, const Vm& vm) {
  if (flags.is_on("UseZGC"))
    return flags.is_on("ZGenerational", vm.has_virtual_threads()) ? JVM_ZGC_GENERATIONAL : JVM_ZGC_SINGLE;
  return flags.is_on("UseShenandoahGC") ? JVM_FORWARD_BY_MARK : JVM_NO_FORWARDING;
}

void discover_heap(Vm& vm, const Flags& flags, const Memory& memory) {
  const Offsets& offsets = vm.offsets;
  jvm_layout& layout = vm.layout;
  layout.compressed_oops = flags.is_on("UseCompressedOops") ? 1 : 0;
  layout.forwarding = forwarding_of(flags, vm);
  layout.oop_base = memory.require(offsets.oop_base);
  layout.oop_shift = memory.require<std::uint32_t>(offsets.oop_shift) % 64;
  vm.compact_headers = flags.is_on("UseCompactObjectHeaders");
  vm.compressed_classes = flags.is_on("UseCompressedClassPointers", true);
  vm.class_base = memory.require(offsets.class_base);
  vm.class_shift = memory.require<std::uint32_t>(offsets.class_shift) % 64;
  cross_check(!vm.compact_headers || offsets.class_in_mark_shift - 1 < 63, "its objects have other headers");

  const Address heap = memory.require(offsets.heap);
  layout.heap_start = memory.require(heap + offsets.heap_start);
  layout.heap_end = layout.heap_start + memory.require(heap + offsets.heap_words) * sizeof(Address);
  if (layout.forwarding >= JVM_ZGC_SINGLE) {
    // ZGC does not publish its range, but keeps it between 16 GiB and 80 TiB, far from all else.
    layout.heap_start = Address{1} << 34U;
    layout.heap_end = Address{5} << 44U;
    if (!find_zgc_tables(vm, memory)) {
      layout.zgc.young_table = layout.zgc.old_table = 0;
      vm.blind_spots.emplace_back("objects that ZGC has moved, since its forwarding tables were not found");
    }
  }
  layout.in_pause = heap + offsets.in_pause;
  vm.pause_time = find_counter(offsets, memory, "sun.rt.safepointTime").or_if_absent(0);
  for (const std::string kind : {"0", "1", "2"}) {
    if (const auto counter = find_counter(offsets, memory, "sun.gc.collector." + kind + ".time"))
      vm.collection_times.push_back(*counter);
  }
  layout.collections = heap + offsets.collections;
  // Only a collection can unload a class, so their count will do in place of the exact one.
  layout.unloads = find_counter(offsets, memory, "java.cls.unloadedClasses").or_if_absent(layout.collections);
}

// Returns the class java.lang.Thread.
Address discover_classes(Vm& vm, const Metadata& metadata) {
  Address thread = 0;
  Address holder = 0;
  Address instrumentation = 0;
  metadata.find_boot_classes(
      {{"java/lang/Thread", &thread},
       {"java/lang/Thread$FieldHolder", &holder},
       {"java/lang/VirtualThread", &vm.virtual_thread_class},
       {"java/lang/String", &vm.string_class},
       {"[B", &vm.bytes_class},
       {"jdk/internal/vm/Continuation", &vm.continuation_class},
       {"jdk/internal/vm/StackChunk", &vm.chunk_class},
       {"jdk/internal/vm/ThreadContainers", &vm.containers_class},
       {"jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer", &vm.root_container_class},
       {"sun/instrument/InstrumentationImpl", &instrumentation}});
  cross_check(std::min({thread, vm.string_class, vm.bytes_class}) != 0, "it lacks the classes of threads");
  cross_check(!vm.has_virtual_threads() ||
                  std::min({vm.virtual_thread_class, vm.continuation_class, vm.chunk_class, holder}) != 0,
              "it lacks the classes of virtual threads");
  vm.layout.thread_holder = holder != 0 ? metadata.field_offset(thread, "holder") : 0;
  vm.layout.thread_status = metadata.field_offset(holder != 0 ? holder : thread, "threadStatus");
  if (vm.build.agents.empty() && instrumentation != 0) vm.build.agents.emplace_back("(loaded at run time)");
  return thread;
}

void discover_chunks(Vm& vm, const Metadata& metadata, const Memory& memory) {
  jvm_layout& layout = vm.layout;
  layout.continuation = metadata.field_offset(vm.virtual_thread_class, "cont");
  layout.tail = metadata.field_offset(vm.continuation_class, "tail");
  layout.chunk_sp = metadata.field_offset(vm.chunk_class, "sp");
  layout.chunk_parent = metadata.field_offset(vm.chunk_class, "parent");
  layout.chunk_end = metadata.find_field(vm.chunk_class, "bottom").or_if_absent(0);
  if (layout.chunk_end == 0) {
    layout.chunk_end = metadata.field_offset(vm.chunk_class, "size");
    layout.chunk_arguments = metadata.field_offset(vm.chunk_class, "argsize");
  }
  layout.chunk_base = memory.require<std::uint32_t>(vm.chunk_class + vm.offsets.layout_helper) & ~7U;
}

void discover_java_fields(Vm& vm, const Memory& memory) {
  // A carrier's class adds a pool, a queue and a flag to those of any thread. It may not be loaded yet.
  constexpr std::uint32_t kRoomForCarrierFields = 32;
  const Metadata metadata(vm.offsets, memory);
  const Address thread = discover_classes(vm, metadata);
  const auto layout_helper = [&](Address of) {
    return memory.require<std::uint32_t>(of + vm.offsets.layout_helper);
  };
  jvm_layout& layout = vm.layout;
  layout.thread_id = metadata.field_offset(thread, "tid");
  layout.thread_name = metadata.field_offset(thread, "name");
  layout.carrier_object_size = (layout_helper(thread) & ~7U) + kRoomForCarrierFields;
  layout.string_value = metadata.field_offset(vm.string_class, "value");
  layout.string_coder = metadata.field_offset(vm.string_class, "coder");
  if (vm.has_virtual_threads()) discover_chunks(vm, metadata, memory);
  layout.array_base = layout_helper(vm.bytes_class) >> 16U & 0xffU;
  layout.array_length = vm.compact_headers ? 8 : vm.compressed_classes ? 12 : 16;
  cross_check(layout.array_base - layout.array_length - 4 <= 4, "its arrays have other headers");
}

void discover_continuation_entry(Vm& vm, const Memory& memory, std::span<const Address> threads) {
  jvm_layout& layout = vm.layout;
  if (layout.continuation_entry == 0)
    layout.continuation_entry = find_continuation_entry(CodeCache(vm.offsets, memory).continuation_stubs());
  const auto has_no_entry = [&](Address thread) {
    return memory.require(thread + layout.continuation_entry) == 0;
  };
  cross_check(layout.continuation_entry != 0 && layout.continuation_entry < layout.thread_size &&
                  std::ranges::all_of(threads, has_no_entry),
              "it has no stubs for continuations that we know");
}

void discover_threads(Vm& vm, const Memory& memory) {
  // The oldest threads live as long as the JVM, so none of them ends as we read.
  constexpr std::size_t kOldest = 3;
  std::vector<Address> threads = vm.threads(memory);
  cross_check(threads.size() >= kOldest, "it has no threads");
  threads.resize(kOldest);
  jvm_layout& layout = vm.layout;
  layout.thread_vtable = memory.require(threads.front());
  if (vm.has_virtual_threads()) discover_continuation_entry(vm, memory, threads);

  find_parker(vm, memory, threads);
  if (layout.park_condition == 0)
    vm.blind_spots.emplace_back("parked threads, since their parkers were not found");
  if (layout.awaited_class == 0)
    vm.blind_spots.emplace_back("waits for class initializers, since their place in a thread was not found");
  if (layout.statistics == 0)
    vm.limits.emplace_back(
        "where one monitor enter ends and the next begins, since their count was not found");
}

}  // namespace

Vm::Vm(const Library& library, const Memory& memory) : offsets(resolve_offsets(library, memory, layout)) {
  const Flags flags(offsets, memory);
  major = memory.require<int>(offsets.major_version);
  build = {memory.read_text(memory.read<Address>(offsets.version_text).or_if_absent(0))
               .or_if_absent(std::to_string(major)),
           flags.collector(), read_agents(offsets, memory)};
  // A monitor that can name a virtual thread as its owner lets it unmount, unless locks live in stacks.
  monitors_pin = layout.owner_id == 0 || flags.number("LockingMode") == offsets.stack_locking_mode;
  if (!monitors_pin) layout.contentions = 0;
  discover_heap(*this, flags, memory);
  discover_java_fields(*this, memory);
  discover_threads(*this, memory);
  if (virtual_thread_class != 0) layout.virtual_threads_state = virtual_thread_class + offsets.init_state;
  layout.initialized = offsets.fully_initialized;
  const Address interpreter = memory.require(offsets.interpreter);
  interpreter_start = memory.require(interpreter + offsets.stubs_start);
  interpreter_end = interpreter_start + memory.require<std::uint32_t>(interpreter + offsets.stubs_size);
  call_stub_return = memory.require(offsets.call_stub_return);
  if (!offsets.compiled) limits.emplace_back("compiled frames, since their layout is unknown");
  limits.insert(limits.begin(), blind_spots.begin(), blind_spots.end());
}

bool Vm::is_initialized(const Memory& memory, Address klass) const {
  return klass != 0 && memory.require<std::uint8_t>(klass + offsets.init_state) == offsets.fully_initialized;
}

std::vector<Address> Vm::threads(const Memory& memory) const {
  const Address list = memory.require(layout.thread_list);
  const auto count = memory.require<std::uint32_t>(list + layout.list_length);
  std::vector<Address> all(std::min<std::uint32_t>(count, JVM_MOST_THREADS));
  const auto bytes = std::as_writable_bytes(std::span(all));
  // The JVM frees the list as soon as it has made the next one.
  if (count == 0 || memory.read_some(memory.require(list + layout.list_threads), bytes) != bytes.size() ||
      memory.require(layout.thread_list) != list)
    throw ReadError();
  return all;
}

}  // namespace pintrace::hotspot
