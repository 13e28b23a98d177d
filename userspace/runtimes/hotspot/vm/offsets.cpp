#include "runtimes/hotspot/vm/offsets.hpp"

#include <fmt/core.h>

#include "runtimes/runtime.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::string_view kThreadList = "ThreadsSMRSupport::_java_thread_list";
constexpr std::string_view kListLength = "ThreadsList::_length";
constexpr std::string_view kHeap = "Universe::_collectedHeap";
constexpr std::string_view kMajorVersion = "Abstract_VM_Version::_vm_major_version";

void resolve_threads(const VmTables& tables, Offsets& to, jvm_layout& layout) {
  layout.thread_list = tables.address(kThreadList);
  layout.list_length = tables.offset(kListLength);
  layout.list_threads = tables.offset("ThreadsList::_threads");
  layout.thread_size = tables.size_of("JavaThread");
  layout.thread_state = tables.offset("JavaThread::_thread_state");
  layout.os_thread = tables.offset("Thread::_osthread", "JavaThread::_osthread");
  layout.os_state = tables.offset("OSThread::_state");
  layout.anchor = tables.offset("JavaThread::_anchor");
  layout.pending_monitor = tables.offset("JavaThread::_current_pending_monitor");
  layout.waiting_monitor = tables.offset("JavaThread::_current_waiting_monitor");
  layout.vthread = tables.offset("JavaThread::_vthread", "JavaThread::_threadObj");
  layout.thread_object = tables.offset("JavaThread::_threadObj");
  layout.stack_base = tables.offset("JavaThread::_stack_base", "Thread::_stack_base");
  layout.stack_size = tables.offset("JavaThread::_stack_size", "Thread::_stack_size");
  if (layout.vthread != layout.thread_object) {
    layout.lock_stack = tables.offset("JavaThread::_lock_stack");
    layout.lock_stack_base = tables.offset("LockStack::_base[0]");
  }
  layout.continuation_entry = tables.offset_or_zero("JavaThread::_cont_entry");
  layout.owner_id = tables.offset_or_zero("JavaThread::_monitor_owner_id");
  layout.monitor_object = tables.offset("ObjectMonitor::_object");
  layout.monitor_owner = tables.offset("ObjectMonitor::_owner");
  layout.contentions = tables.offset_or_zero("ObjectMonitor::_contentions");
  layout.stack_locker = tables.offset_or_zero("ObjectMonitor::_stack_locker");
  layout.class_init_thread = tables.offset("InstanceKlass::_init_thread");
  to.own_tid = tables.offset("OSThread::_thread_id");
  to.pthread = tables.offset("OSThread::_pthread_id");
}

// What the BPF programs and the stack walker have built in.
void check_constants(const VmTables& tables, const jvm_layout& layout) {
  constexpr auto kExpected = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"_thread_in_native", JVM_IN_NATIVE},
       {"_thread_blocked", JVM_BLOCKED},
       {"CONDVAR_WAIT", JVM_OS_CONDITION_WAIT},
       {"OBJECT_WAIT", JVM_OS_OBJECT_WAIT},
       {"JavaThreadStatus::SLEEPING", JVM_STATUS_SLEEPING},
       {"ObjectMonitor::ANONYMOUS_OWNER", JVM_ANONYMOUS_OWNER},
       {"ObjectMonitor::DEFLATER_MARKER", JVM_LAST_OWNER_MARK},
       {"ZGranuleSizeShift", ZGC_GRANULE_SHIFT},
       {"frame::entry_frame_call_wrapper_offset", -6},
       {"frame::interpreter_frame_sender_sp_offset", -1}});
  for (const auto& [name, expected] : kExpected) {
    if (tables.find_constant(name).value_or(expected) != expected)
      throw unknown_layout(fmt::format("its {} is not {}", name, expected));
  }
  if (layout.thread_size > LARGEST_REGION ||
      tables.find_size("ContinuationEntry").value_or(0) > JVM_ENTRY_SIZE)
    throw unknown_layout("its threads are larger than any that we know");
}

void resolve_settings(const VmTables& tables, Offsets& to) {
  to.major_version = tables.address(kMajorVersion);
  to.version_text = tables.find("Abstract_VM_Version::_s_vm_release").value_or(0);
  to.arguments = tables.find("Arguments::_jvm_args_array").value_or(0);
  to.argument_count = tables.find("Arguments::_num_jvm_args").value_or(0);
  to.command = tables.find("Arguments::_java_command").value_or(0);
  to.can_redefine = tables.find("JvmtiExport::_can_hotswap_or_post_breakpoint").value_or(0);
  to.stack_locking_mode = static_cast<std::int32_t>(tables.find_constant("LM_LEGACY").value_or(-1));
  to.flags = tables.address("JVMFlag::flags");
  to.flag_count = tables.address("JVMFlag::numFlags");
  to.flag_size = tables.size_of("JVMFlag");
  to.flag_name = tables.offset("JVMFlag::_name");
  to.flag_value = tables.offset("JVMFlag::_addr");
  to.counters = tables.find("PerfMemory::_prologue").value_or(0);
  if (to.counters == 0) return;
  to.first_counter = tables.offset("PerfDataPrologue::entry_offset");
  to.counter_count = tables.offset("PerfDataPrologue::num_entries");
  to.counter_size = tables.offset("PerfDataEntry::entry_length");
  to.counter_name = tables.offset("PerfDataEntry::name_offset");
  to.counter_value = tables.offset("PerfDataEntry::data_offset");
}

// Returns nothing if a name is missing, for a part that we can do without.
template <class Resolve>
auto if_described(Resolve resolve) -> std::optional<decltype(resolve())> {
  try {
    return resolve();
  } catch (const UnknownLayout&) {
    return std::nullopt;
  }
}

// The names start with Z, except that the older collector has X where a JVM has both.
ZgcOffsets resolve_zgc(const VmTables& tables, char letter, std::string_view stale_bits) {
  const auto named = [&](std::string_view rest) { return letter + std::string(rest); };
  const auto global = [&](std::string_view rest) { return named("GlobalsForVMStructs::_") + named(rest); };
  ZgcOffsets zgc;
  zgc.globals = tables.address(named("GlobalsForVMStructs::_instance_p"));
  zgc.stale_bits = tables.offset(global(stale_bits));
  zgc.offset_mask = tables.offset(global("AddressOffsetMask"));
  zgc.heap = tables.offset(named("CollectedHeap::_heap"));
  zgc.heap_size = tables.size_of(named("Heap"));
  zgc.page_allocator = tables.offset(named("Heap::_page_allocator"));
  zgc.page_table = tables.offset(named("Heap::_page_table"));
  zgc.table = tables.offset_or_zero(named("Heap::_forwarding_table"));
  zgc.map = tables.offset(named("GranuleMapForForwarding::_map"));
  zgc.forwarding.start =
      tables.offset(named("Forwarding::_virtual")) + tables.offset(named("VirtualMemory::_start"));
  zgc.forwarding.alignment_shift = tables.offset(named("Forwarding::_object_alignment_shift"));
  zgc.forwarding.length = tables.offset(named("Forwarding::_entries")) +
                          tables.offset(named("AttachedArrayForForwarding::_length"));
  zgc.forwarding.entries = tables.size_of(named("Forwarding"));
  return zgc;
}

void resolve_heap(const VmTables& tables, Offsets& to) {
  to.heap = tables.address(kHeap);
  to.oop_base = tables.address("CompressedOops::_base", "CompressedOops::_narrow_oop._base");
  to.oop_shift = tables.address("CompressedOops::_shift", "CompressedOops::_narrow_oop._shift");
  to.class_base =
      tables.address("CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base");
  to.class_shift =
      tables.address("CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift");
  to.heap_start = tables.offset("CollectedHeap::_reserved") + tables.offset("MemRegion::_start");
  to.heap_words = tables.offset("CollectedHeap::_reserved") + tables.offset("MemRegion::_word_size");
  to.collections = tables.offset("CollectedHeap::_total_collections");
  to.in_pause = tables.offset("CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active");
  to.class_in_mark_shift =
      static_cast<std::uint32_t>(tables.find_constant("markWord::klass_shift").value_or(0));
  to.single_zgc = if_described([&] { return resolve_zgc(tables, 'X', "AddressWeakBadMask"); });
  if (!to.single_zgc)
    to.single_zgc = if_described([&] { return resolve_zgc(tables, 'Z', "AddressWeakBadMask"); });
  to.generational_zgc = if_described([&] { return resolve_zgc(tables, 'Z', "PointerLoadBadMask"); });
}

// JDK 21 and 22 split the one cache into three.
CacheOffsets resolve_cache(const VmTables& tables, std::string_view member, const std::string& entry) {
  if (const std::uint32_t entries = tables.offset_or_zero(member)) {
    return {entries, tables.offset("Array<Method*>::_data"), tables.size_of(entry),
            tables.offset(entry + "::_cpool_index")};
  }
  return {0, tables.size_of("ConstantPoolCache"), tables.size_of("ConstantPoolCacheEntry"),
          tables.offset("ConstantPoolCacheEntry::_indices")};
}

std::uint32_t method_flag(const VmTables& tables, const std::string& name) {
  const auto newer = tables.find_constant("ConstMethodFlags::_misc_has_" + name);
  return static_cast<std::uint32_t>(newer ? *newer : tables.constant("ConstMethod::_has_" + name));
}

CallOffsets resolve_calls(const VmTables& tables) {
  return {
      .cache = tables.offset("ConstantPool::_cache"),
      .methods = resolve_cache(tables, "ConstantPoolCache::_resolved_method_entries", "ResolvedMethodEntry"),
      .fields = resolve_cache(tables, "ConstantPoolCache::_resolved_field_entries", "ResolvedFieldEntry"),
      .dynamic_calls =
          resolve_cache(tables, "ConstantPoolCache::_resolved_indy_entries", "ResolvedIndyEntry"),
      .total_words = tables.offset("ConstMethod::_constMethod_size"),
      .has_annotations = method_flag(tables, "method_annotations") |
                         method_flag(tables, "parameter_annotations") |
                         method_flag(tables, "type_annotations") | method_flag(tables, "default_annotations"),
      .has_generic_signature = method_flag(tables, "generic_signature"),
      .has_parameters = method_flag(tables, "method_parameters"),
      .has_throws = method_flag(tables, "checked_exceptions"),
      .has_handlers = method_flag(tables, "exception_table")};
}

void resolve_metadata(const VmTables& tables, Offsets& to) {
  to.object_class = tables.address("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]");
  to.vm_symbols = tables.find("Symbol::_vm_symbols[0]").value_or(0);
  to.class_name = tables.offset("Klass::_name");
  to.layout_helper = tables.offset("Klass::_layout_helper");
  to.super = tables.offset("Klass::_super");
  to.mirror = tables.offset("Klass::_java_mirror");
  to.next_class = tables.offset("Klass::_next_link");
  to.loader_data = tables.offset("Klass::_class_loader_data");
  to.class_pool = tables.offset("InstanceKlass::_constants");
  to.field_stream = tables.offset_or_zero("InstanceKlass::_fieldinfo_stream");
  if (to.field_stream == 0) {
    to.field_array = tables.offset("InstanceKlass::_fields");
    to.lowest_digit = 0;
  }
  to.methods = tables.offset("InstanceKlass::_methods");
  to.init_state = tables.offset("InstanceKlass::_init_state");
  to.fully_initialized = static_cast<std::uint32_t>(tables.constant("InstanceKlass::fully_initialized"));
  to.loader = tables.offset("ClassLoaderData::_class_loader");
  to.loaded_classes = tables.offset("ClassLoaderData::_klasses");
  to.is_hidden = tables.offset("ClassLoaderData::_has_class_mirror_holder");
  to.symbol_length = tables.offset("Symbol::_length");
  to.symbol_text = tables.offset("Symbol::_body");
  to.pool_size = tables.size_of("ConstantPool");
  to.pool_class = tables.offset("ConstantPool::_pool_holder");
  to.source_file = tables.offset("ConstantPool::_source_file_name_index");
  to.byte_array = tables.offset("Array<u1>::_data");
  to.pointer_array = tables.offset("Array<Method*>::_data");
  to.constant_part = tables.offset("Method::_constMethod");
  to.method_code = tables.offset("Method::_code");
  to.constant_part_size = tables.size_of("ConstMethod");
  to.method_pool = tables.offset("ConstMethod::_constants");
  to.method_name = tables.offset("ConstMethod::_name_index");
  to.code_size = tables.offset("ConstMethod::_code_size");
  to.method_flags = tables.offset("ConstMethod::_flags._flags", "ConstMethod::_flags");
  to.has_lines = method_flag(tables, "linenumber_table");
  to.calls = if_described([&] { return resolve_calls(tables); });
}

// Up to JDK 22, a compiled method is one block. Later, some of its parts have blocks of their own.
CompiledOffsets resolve_compiled(const VmTables& tables) {
  const auto in_blob = [&](std::string_view offset) { return CompiledPart{0, tables.member(offset), {}}; };
  const auto at = [&](std::string_view base, std::string_view offset = {}) {
    return CompiledPart{tables.offset(base), offset.empty() ? Member() : tables.member(offset), {}};
  };
  CompiledOffsets to;
  to.method = tables.offset("nmethod::_method", "CompiledMethod::_method");
  to.original_pc = tables.offset("nmethod::_orig_pc_offset");
  if (!tables.find("nmethod::_immutable_data")) {
    to.code = at("CodeBlob::_code_begin");
    to.descriptors = in_blob("nmethod::_scopes_pcs_offset");
    to.descriptors_end = in_blob("nmethod::_dependencies_offset");
    to.scopes = at("CompiledMethod::_scopes_data_begin");
    to.metadata = in_blob("nmethod::_metadata_offset");
    to.constants = in_blob("nmethod::_oops_offset");
    to.deopt_handlers = {at("CompiledMethod::_deopt_handler_begin"),
                         at("CompiledMethod::_deopt_mh_handler_begin")};
    return to;
  }
  to.code = in_blob("CodeBlob::_code_offset");
  to.descriptors = at("nmethod::_immutable_data", "nmethod::_scopes_pcs_offset");
  to.descriptors_end = to.scopes = at("nmethod::_immutable_data", "nmethod::_scopes_data_offset");
  to.constants = in_blob("CodeBlob::_data_offset");
  to.metadata = tables.find("CodeBlob::_mutable_data")
                    ? at("CodeBlob::_mutable_data", "CodeBlob::_relocation_size")
                    : CompiledPart{0, to.constants.first, tables.member("nmethod::_metadata_offset")};
  for (const std::string_view name : {"nmethod::_deopt_handler_offset", "nmethod::_deopt_mh_handler_offset",
                                      "nmethod::_deopt_handler_entry_offset"}) {
    if (tables.find(name)) to.deopt_handlers.push_back(in_blob(name));
  }
  return to;
}

void resolve_code(const VmTables& tables, Offsets& to) {
  to.code_heaps = tables.address("CodeCache::_heaps");
  to.list_data = tables.offset("GrowableArray<int>::_data");
  to.list_size = tables.offset("GrowableArrayBase::_len");
  to.code_start = tables.offset("CodeHeap::_memory") + tables.offset("VirtualSpace::_low");
  to.code_end = tables.offset("CodeHeap::_memory") + tables.offset("VirtualSpace::_high_boundary");
  to.segment_map = tables.offset("CodeHeap::_segmap") + tables.offset("VirtualSpace::_low");
  to.segment_shift = tables.offset("CodeHeap::_log2_segment_size");
  to.block_used = tables.offset("HeapBlock::Header::_used");
  to.block_size = tables.size_of("HeapBlock");
  to.blob_name = tables.offset("CodeBlob::_name");
  to.blob_size = tables.offset("CodeBlob::_size");
  to.blob_header_size = tables.member("CodeBlob::_header_size");
  to.frame_size = tables.offset("CodeBlob::_frame_size");
  to.upcall_anchor = tables.offset_or_zero("UpcallStub::_frame_data_offset");
  to.interpreter = tables.address("AbstractInterpreter::_code");
  to.stubs_start = tables.offset("StubQueue::_stub_buffer");
  to.stubs_size = tables.offset("StubQueue::_buffer_limit");
  to.call_stub_return = tables.address("StubRoutines::_call_stub_return_address");
  to.call_anchor = tables.offset("JavaCallWrapper::_anchor");
  to.compiled = if_described([&] { return resolve_compiled(tables); });
}

}  // namespace

Offsets::Offsets(const VmTables& tables, jvm_layout& layout) {
  resolve_threads(tables, *this, layout);
  check_constants(tables, layout);
  resolve_settings(tables, *this);
  resolve_heap(tables, *this);
  resolve_metadata(tables, *this);
  resolve_code(tables, *this);
}

// The constructors have finished by the time that there is a heap, but the tables may be older than that.
std::optional<StartOffsets> StartOffsets::find(const VmTables& tables, const Memory& memory, Address bias) {
  if (memory.read_or_zero(tables.find(kHeap).value_or(0)) == 0) return std::nullopt;
  const auto list = tables.find(kThreadList);
  return StartOffsets{list ? *list - bias : 0, tables.offset_or_zero(kListLength)};
}

void require_known_release(const VmTables& tables, const Memory& memory) {
  constexpr int kOldest = 17;
  // JDK 8 calls itself 25 here. It has no security version.
  const bool modern = tables.find("Abstract_VM_Version::_vm_security_version").has_value();
  const int major = modern ? memory.require<int>(tables.address(kMajorVersion)) : 8;
  if (major > 0 && major < kOldest && !tables.find("JavaThread::_vthread"))
    throw NothingToTrace(fmt::format("JDK {} is too old; pintrace reads JDK 17, and 21 and later", major));
}

}  // namespace pintrace::hotspot
