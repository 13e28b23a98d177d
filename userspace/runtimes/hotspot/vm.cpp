#include "runtimes/hotspot/vm.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "runtimes/hotspot/code_cache.hpp"
#include "runtimes/hotspot/heap.hpp"
#include "runtimes/hotspot/metadata.hpp"

namespace pintrace::hotspot {
namespace {

void cross_check(bool passed, std::string_view failure) {
  if (!passed) throw unknown_layout(failure);
}

const Release& release_in(const VmTables& tables, const Memory& memory) {
  // JDK 8 calls itself 25 here. It has no security version.
  const bool modern = tables.find("Abstract_VM_Version::_vm_security_version").has_value();
  return release_of(modern ? memory.value<int>(tables.field("Abstract_VM_Version::_vm_major_version")) : 8);
}

// The JVM's boolean flags.
class Flags {
 public:
  Flags(const VmTables& tables, const Memory& memory) : memory_(memory) {
    constexpr std::uint64_t kMostFlags = 4096;
    auto flag = memory.value<Address>(tables.field("JVMFlag::flags"));
    for (auto left = std::min(memory.value<std::uint64_t>(tables.field("JVMFlag::numFlags")), kMostFlags);
         left > 0; --left) {
      const auto name = memory.read_text(memory.value<Address>(flag + tables.field("JVMFlag::_name")));
      addresses_[name.value_or("")] = memory.value<Address>(flag + tables.field("JVMFlag::_addr"));
      flag += tables.size_of("JVMFlag");
    }
  }

  [[nodiscard]] bool get(std::string_view name, bool if_absent = false) const {
    const auto found = addresses_.find(name);
    return found != addresses_.end() ? memory_.value<std::uint8_t>(found->second) != 0 : if_absent;
  }

 private:
  const Memory& memory_;
  NameTable addresses_;
};

// Returns 0 if the JVM keeps no performance counters.
Address find_counter(const VmTables& tables, const Memory& memory, std::string_view name) {
  constexpr std::uint32_t kMostCounters = 4096;
  const auto number = [&](Address record, std::string_view field) {
    return memory.value<std::uint32_t>(record + tables.field(field));
  };
  const auto prologue = memory.value<Address>(tables.field("PerfMemory::_prologue"));
  Address entry = prologue + number(prologue, "PerfDataPrologue::entry_offset");
  for (auto left = std::min(number(prologue, "PerfDataPrologue::num_entries"), kMostCounters); left > 0;
       --left) {
    if (memory.read_text(entry + number(entry, "PerfDataEntry::name_offset")) == name) {
      return entry + number(entry, "PerfDataEntry::data_offset");
    }
    entry += number(entry, "PerfDataEntry::entry_length");
  }
  return 0;
}

void discover_heap(Vm& vm, const Memory& memory) {
  const VmTables& tables = vm.tables;
  jvm_layout& layout = vm.layout;
  const Flags flags(tables, memory);
  const auto variable = [&](std::string_view name, std::string_view on_21 = {}) {
    return memory.value<Address>(tables.field(name, on_21));
  };
  layout.compressed_oops = flags.get("UseCompressedOops") ? 1 : 0;
  layout.coloured_oops = flags.get("UseZGC") && flags.get("ZGenerational", true) ? 1 : 0;
  layout.forwarding = flags.get("UseShenandoahGC") ? 1 : 0;
  layout.oop_base = variable("CompressedOops::_base", "CompressedOops::_narrow_oop._base");
  layout.oop_shift = variable("CompressedOops::_shift", "CompressedOops::_narrow_oop._shift") % 64;
  vm.compact_headers = flags.get("UseCompactObjectHeaders");
  vm.compressed_classes = flags.get("UseCompressedClassPointers", true);
  vm.class_base = variable("CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base");
  vm.class_shift =
      variable("CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift") % 64;

  const Address heap = variable("Universe::_collectedHeap");
  const Address reserved = heap + tables.field("CollectedHeap::_reserved");
  layout.heap_start = memory.value<Address>(reserved + tables.field("MemRegion::_start"));
  layout.heap_end = layout.heap_start +
                    memory.value<Address>(reserved + tables.field("MemRegion::_word_size")) * sizeof(Address);
  if (flags.get("UseZGC")) {
    // ZGC does not publish its range, but keeps it between 16 GiB and 64 TiB, far from all else.
    layout.heap_start = Address{1} << 34U;
    layout.heap_end = Address{5} << 44U;
    layout.stale_pointer_mask = memory.value<Address>(
        layout.coloured_oops != 0 ? variable("ZGlobalsForVMStructs::_instance_p") +
                                        tables.field("ZGlobalsForVMStructs::_ZPointerLoadBadMask")
                                  : variable("XGlobalsForVMStructs::_instance_p") +
                                        tables.field("XGlobalsForVMStructs::_XAddressBadMask"));
  }
  layout.collections = heap + tables.field("CollectedHeap::_total_collections");
  // Only a collection can unload a class, so their count will do in place of the exact one.
  layout.unloads = find_counter(tables, memory, "java.cls.unloadedClasses");
  if (layout.unloads == 0) layout.unloads = layout.collections;
}

void discover_java_fields(Vm& vm, const Memory& memory) {
  constexpr std::string_view kThread = "java/lang/Thread";
  constexpr std::string_view kVirtualThread = "java/lang/VirtualThread";
  constexpr std::string_view kString = "java/lang/String";
  constexpr std::string_view kContinuation = "jdk/internal/vm/Continuation";
  constexpr std::string_view kChunk = "jdk/internal/vm/StackChunk";
  const std::vector names{kThread, kVirtualThread, kString, kContinuation, kChunk, std::string_view("[B")};
  const Metadata metadata(vm.tables, memory);
  const NameTable classes = metadata.find_boot_classes(names);
  cross_check(classes.size() == names.size(), "it lacks the classes of virtual threads");
  const auto klass = [&](std::string_view name) { return classes.find(name)->second; };
  const auto layout_helper = [&](Address of) {
    return memory.value<std::uint32_t>(of + vm.tables.field("Klass::_layout_helper"));
  };
  vm.string_class = klass(kString);
  vm.bytes_class = klass("[B");
  vm.virtual_thread_class = klass(kVirtualThread);
  vm.chunk_class = klass(kChunk);
  vm.string_coder = metadata.field_offset(vm.string_class, "coder");

  jvm_layout& layout = vm.layout;
  layout.thread_id = metadata.field_offset(klass(kThread), "tid");
  layout.thread_name = metadata.field_offset(klass(kThread), "name");
  layout.string_value = metadata.field_offset(vm.string_class, "value");
  layout.continuation = metadata.field_offset(vm.virtual_thread_class, "cont");
  layout.tail = metadata.field_offset(klass(kContinuation), "tail");
  layout.chunk_sp = metadata.field_offset(vm.chunk_class, "sp");
  layout.chunk_bottom = metadata.field_offset(vm.chunk_class, "bottom");
  layout.chunk_parent = metadata.field_offset(vm.chunk_class, "parent");
  layout.chunk_base = layout_helper(vm.chunk_class) & ~7U;
  layout.array_base = layout_helper(vm.bytes_class) >> 16U & 0xffU;
  layout.array_length = vm.compact_headers ? 8 : vm.compressed_classes ? 12 : 16;
}

void discover_thread_fields(Vm& vm) {
  const VmTables& tables = vm.tables;
  jvm_layout& layout = vm.layout;
  layout.thread_list = tables.field("ThreadsSMRSupport::_java_thread_list");
  layout.list_length = tables.offset("ThreadsList::_length");
  layout.list_threads = tables.offset("ThreadsList::_threads");
  layout.thread_size = static_cast<std::uint32_t>(tables.size_of("JavaThread"));
  layout.thread_state = tables.offset("JavaThread::_thread_state");
  layout.os_thread = tables.offset("Thread::_osthread", "JavaThread::_osthread");
  layout.os_state = tables.offset("OSThread::_state");
  layout.anchor = tables.offset("JavaThread::_anchor");
  layout.pending_monitor = tables.offset("JavaThread::_current_pending_monitor");
  layout.waiting_monitor = tables.offset("JavaThread::_current_waiting_monitor");
  layout.vthread = tables.offset("JavaThread::_vthread");
  layout.thread_object = tables.offset("JavaThread::_threadObj");
  layout.stack_base = tables.offset("JavaThread::_stack_base");
  layout.stack_size = tables.offset("JavaThread::_stack_size");
  layout.lock_stack = tables.offset("JavaThread::_lock_stack");
  layout.lock_stack_base = tables.offset("LockStack::_base[0]");
  layout.parker = layout.lock_stack - vm.release.parker_before_lock_stack;
  layout.owner_id = vm.release.monitors_pin ? 0 : tables.offset("JavaThread::_monitor_owner_id");
  layout.monitor_object = tables.offset("ObjectMonitor::_object");
  layout.monitor_owner = tables.offset("ObjectMonitor::_owner");
  layout.class_init_thread = tables.offset("InstanceKlass::_init_thread");
  cross_check(tables.constant("_thread_in_native") == JVM_IN_NATIVE &&
                  tables.constant("_thread_blocked") == JVM_BLOCKED &&
                  tables.constant("OBJECT_WAIT") == JVM_OS_OBJECT_WAIT && layout.thread_size <= kPageSize,
              "its threads have other states");
}

// JavaThread::_cont_entry is not exported, but the stubs that thaw frames load the stack pointer from it.
std::uint32_t find_continuation_entry(const std::string& code) {
  constexpr std::string_view kLoadStackPointer = "\x49\x8b\xa7";  // mov rsp, [r15 + disp32]
  std::set<std::uint32_t> offsets;
  for (std::size_t at = 0; (at = code.find(kLoadStackPointer, at)) != std::string::npos;) {
    at += kLoadStackPointer.size();
    std::uint32_t offset = 0;
    code.copy(reinterpret_cast<char*>(&offset), sizeof offset, at);
    offsets.insert(offset);
  }
  cross_check(offsets.size() == 1, "it has no stubs for continuations that we know");
  return *offsets.begin();
}

// Each thread keeps its JavaThread in a pthread key, at one offset from its thread pointer.
std::uint32_t find_thread_slot(const Vm& vm, const Memory& memory, const std::vector<Address>& threads) {
  constexpr std::size_t kSearchedWords = 288;  // glibc's struct pthread
  std::array<std::size_t, kSearchedWords> votes{};
  for (const Address thread : threads) {
    const auto os_thread = memory.value<Address>(thread + vm.layout.os_thread);
    const auto pthread = memory.value<Address>(os_thread + vm.tables.field("OSThread::_pthread_id"));
    std::array<Address, kSearchedWords> words{};
    std::ignore = memory.read_some(pthread, std::as_writable_bytes(std::span(words)));
    for (std::size_t index = 0; index < kSearchedWords; ++index)
      votes.at(index) += words.at(index) == thread ? 1 : 0;
  }
  const auto* best = std::ranges::max_element(votes);
  cross_check(2 * *best > threads.size(),
              "its threads cannot be found from the kernel's; it may not use glibc");
  return static_cast<std::uint32_t>(static_cast<std::size_t>(best - votes.data()) * sizeof(Address));
}

void discover_threads(Vm& vm, const Memory& memory) {
  // The oldest threads live as long as the JVM, so none of them ends as we look.
  constexpr std::size_t kOldest = 3;
  std::vector<Address> threads = vm.threads(memory);
  cross_check(threads.size() >= kOldest, "it has no threads");
  threads.resize(kOldest);
  jvm_layout& layout = vm.layout;
  layout.thread_vtable = memory.value<Address>(threads.front());
  layout.thread_slot = find_thread_slot(vm, memory, threads);
  layout.continuation_entry =
      find_continuation_entry(CodeCache(vm.tables, vm.release, memory).continuation_stubs());

  const Heap heap(vm, memory);
  const Metadata metadata(vm.tables, memory);
  int unparked = 0;
  int with_class = 0;
  for (const Address thread : threads) {
    const Address parker = thread + layout.parker;
    const auto condition = memory.value<std::int32_t>(parker + JVM_PARKER_TO_CONDITION);
    cross_check(memory.value<std::uint32_t>(parker) <= 1 && condition >= -1 && condition <= 1 &&
                    layout.continuation_entry < layout.parker &&
                    memory.value<Address>(thread + layout.continuation_entry) == 0,
                "its threads have their members elsewhere");
    unparked += condition == -1 ? 1 : 0;
    with_class +=
        metadata.class_name(heap.class_of(heap.follow_handle(thread + layout.thread_object))) ? 1 : 0;
  }
  cross_check(unparked > 0, "its threads have their parkers elsewhere");
  // Under ZGC, the handle of an idle thread may still lead to where its object used to be.
  cross_check(with_class > 0 || layout.stale_pointer_mask != 0, "its objects have other headers");
}

}  // namespace

bool has_started(const VmTables& tables, const Memory& memory) {
  // The main thread starts the reference handler and the finalizer once the core classes are there.
  constexpr std::uint32_t kFirstThreads = 3;
  release_in(tables, memory);
  const auto list = memory.value<Address>(tables.field("ThreadsSMRSupport::_java_thread_list"));
  return memory.value<std::uint32_t>(list + tables.field("ThreadsList::_length")) >= kFirstThreads;
}

Vm::Vm(VmTables its_tables, const Memory& memory)
    : tables(std::move(its_tables)), release(release_in(tables, memory)) {
  discover_thread_fields(*this);
  discover_heap(*this, memory);
  discover_java_fields(*this, memory);
  discover_threads(*this, memory);
  const auto interpreter = memory.value<Address>(tables.field("AbstractInterpreter::_code"));
  interpreter_start = memory.value<Address>(interpreter + tables.field("StubQueue::_stub_buffer"));
  interpreter_end =
      interpreter_start + memory.value<std::uint32_t>(interpreter + tables.field("StubQueue::_buffer_limit"));
  call_stub_return = memory.value<Address>(tables.field("StubRoutines::_call_stub_return_address"));

  // Reading nothing asks the tables for every name that decoding will, so a missing one is a refusal now.
  std::ignore = Metadata(tables, memory).method(0);
  release.compiled_parts(tables, memory, 0);
  release.upcall_anchor_offset(tables, memory, 0);
  for (const char* name : {"nmethod::_orig_pc_offset", "CodeBlob::_frame_size", "JavaCallWrapper::_anchor",
                           "Klass::_class_loader_data", "Klass::_java_mirror", "Klass::_super",
                           "ConstantPool::_source_file_name_index", "ConstMethod::_code_size",
                           "ConstMethod::_flags._flags", "OSThread::_thread_id"}) {
    std::ignore = tables.field(name);
  }
  std::ignore = tables.constant("ConstMethodFlags::_misc_has_linenumber_table");
}

bool Vm::has_used_virtual_threads(const Memory& memory) const {
  return memory.value<std::uint8_t>(virtual_thread_class + tables.field("InstanceKlass::_init_state")) ==
         tables.constant("InstanceKlass::fully_initialized");
}

std::vector<Address> Vm::threads(const Memory& memory) const {
  const auto list = memory.value<Address>(layout.thread_list);
  std::vector<Address> all(
      std::min<std::uint32_t>(memory.value<std::uint32_t>(list + layout.list_length), JVM_MOST_THREADS));
  const std::size_t size = memory.read_some(memory.value<Address>(list + layout.list_threads),
                                            std::as_writable_bytes(std::span(all)));
  all.resize(size / sizeof(Address));
  return all;
}

}  // namespace pintrace::hotspot
