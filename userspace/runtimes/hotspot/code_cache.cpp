#include "runtimes/hotspot/code_cache.hpp"

#include <algorithm>
#include <tuple>

#include "runtimes/hotspot/unsigned5.hpp"

namespace pintrace::hotspot {
namespace {

// The JVM's PcDesc.
struct Descriptor {
  std::int32_t pc_offset;
  std::uint32_t scope_offset;
  std::uint32_t objects_offset;
  std::uint32_t flags;
};

// How the debug information encodes values (debugInfo.cpp) and their locations (location.hpp).
enum ValueCode : std::uint32_t { kLocation = 0, kConstantObject = 2, kKnownObject = 6 };
constexpr std::uint32_t kTypeMask = 15;
constexpr std::uint32_t kNarrowObject = 9;
constexpr std::uint32_t kInRegister = 16;
constexpr unsigned kOffsetShift = 5;
constexpr Address kStackSlotSize = 4;

bool holds_continuation_stubs(std::string_view name) {
  return name.find("continuation") != std::string_view::npos;
}

}  // namespace

CodeCache::CodeCache(const VmTables& tables, const Release& release, const Memory& memory)
    : tables_(tables), release_(release), memory_(memory) {
  constexpr std::uint32_t kMostHeaps = 8;
  const auto list = memory.value<Address>(tables.field("CodeCache::_heaps"));
  const auto entries = memory.value<Address>(list + tables.field("GrowableArray<int>::_data"));
  const auto count =
      std::min(memory.value<std::uint32_t>(list + tables.field("GrowableArrayBase::_len")), kMostHeaps);
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto heap = memory.value<Address>(entries + index * sizeof(Address));
    const auto bound = [&](std::string_view space, std::string_view end) {
      return memory.value<Address>(heap + tables.field(space) + tables.field(end));
    };
    heaps_.push_back({bound("CodeHeap::_memory", "VirtualSpace::_low"),
                      bound("CodeHeap::_memory", "VirtualSpace::_high_boundary"),
                      bound("CodeHeap::_segmap", "VirtualSpace::_low"),
                      memory.value<std::uint32_t>(heap + tables.field("CodeHeap::_log2_segment_size")) % 32});
  }
}

// A heap has a byte for each segment that says how far back to step towards the start of its block.
Address CodeCache::blob_at(Address pc) const {
  constexpr std::uint8_t kFree = 0xff;
  constexpr int kMostSteps = 16'384;
  const auto heap =
      std::ranges::find_if(heaps_, [&](const Heap& one) { return one.start <= pc && pc < one.end; });
  if (heap == heaps_.end()) return 0;
  Address segment = (pc - heap->start) >> heap->segment_shift;
  for (int step = 0; step < kMostSteps; ++step) {
    const std::uint8_t back = memory_.read<std::uint8_t>(heap->segment_map + segment).value_or(kFree);
    if (back == kFree || back > segment) return 0;
    segment -= back;
    if (back != 0) continue;
    const Address block = heap->start + (segment << heap->segment_shift);
    const bool used = memory_.value<std::uint8_t>(block + tables_.field("HeapBlock::Header::_used")) != 0;
    return used ? block + tables_.size_of("HeapBlock") : 0;
  }
  return 0;
}

std::string CodeCache::name_of(Address blob) const {
  return memory_.read_text(memory_.value<Address>(blob + tables_.field("CodeBlob::_name"))).value_or("");
}

std::string CodeCache::continuation_stubs() const {
  constexpr int kMostBlocks = 4096;  // it is among the first that the JVM makes
  constexpr std::uint32_t kLargest = 256 * 1024;
  std::vector<Address> blocks;
  std::ranges::transform(heaps_, std::back_inserter(blocks), &Heap::start);
  // All heaps at once, since only one of them has stubs and the others may be full of methods.
  for (int count = 0; count < kMostBlocks; ++count) {
    for (std::size_t index = 0; index < heaps_.size(); ++index) {
      const Address segments = memory_.value<std::uint32_t>(blocks[index]);
      const Address blob = blocks[index] + tables_.size_of("HeapBlock");
      blocks[index] += segments << heaps_[index].segment_shift;
      if (segments == 0 || blob_at(blob) != blob || !holds_continuation_stubs(name_of(blob))) continue;
      std::string code(
          std::min(memory_.value<std::uint32_t>(blob + tables_.field("CodeBlob::_size")), kLargest), '\0');
      code.resize(memory_.read_some(blob, std::as_writable_bytes(std::span(code))));
      return code;
    }
  }
  return {};
}

std::vector<LockedObject> CodeCache::locks_at(const CompiledParts& parts, std::uint32_t offset) const {
  std::vector<LockedObject> locks;
  Unsigned5Reader reader(memory_, parts.scopes + offset);
  for (auto count = static_cast<std::uint8_t>(offset != 0 ? reader.next() : 0); count > 0; --count) {
    reader.skip(1);  // where the lock word is
    const std::uint32_t code = reader.next();
    const std::uint32_t value = reader.next();
    if (code != kLocation && code != kConstantObject && code != kKnownObject) break;
    // A lock that the compiler proved needless was never taken.
    const bool eliminated = reader.byte() != 0;
    if (eliminated || code == kKnownObject) continue;
    if (code == kConstantObject) {
      locks.push_back(
          {LockedObject::Place::constant, false, parts.constants + (value - 1) * sizeof(Address)});
    } else {
      // Across a call, compiled code keeps no register but the frame pointer.
      locks.push_back(
          {(value & kInRegister) != 0 ? LockedObject::Place::frame_pointer : LockedObject::Place::stack,
           (value & kTypeMask) == kNarrowObject, (value >> kOffsetShift) * kStackSlotSize});
    }
  }
  return locks;
}

std::vector<Scope> CodeCache::scopes_at(const CompiledParts& parts, Address pc) const {
  constexpr std::size_t kDeepestInlining = 256;
  constexpr std::size_t kMostDescriptors = 65'536;
  const auto wanted = static_cast<std::int32_t>(pc - parts.code);
  std::vector<Descriptor> descriptors(
      std::min((parts.descriptors_end - parts.descriptors) / sizeof(Descriptor), kMostDescriptors));
  std::ignore = memory_.read_some(parts.descriptors, std::as_writable_bytes(std::span(descriptors)));
  const auto found = std::ranges::find(descriptors, wanted, &Descriptor::pc_offset);
  std::vector<Scope> scopes;
  if (found == descriptors.end()) return scopes;
  for (std::uint32_t offset = found->scope_offset; offset != 0 && scopes.size() < kDeepestInlining;) {
    Unsigned5Reader reader(memory_, parts.scopes + offset);
    Scope& scope = scopes.emplace_back();
    offset = reader.next();
    scope.method = memory_.value<Address>(parts.metadata + (reader.next() - 1) * sizeof(Address));
    scope.bytecode = std::max(reader.next(), 1U) - 1;  // 0 is the entry of a synchronized method
    reader.skip(2);                                    // locals and expressions
    scope.locks = locks_at(parts, reader.next());
  }
  return scopes;
}

std::optional<CodeSite> CodeCache::method_around(Address pc) const {
  const Address blob = blob_at(pc);
  if (blob == 0 || !name_of(blob).ends_with("nmethod")) return std::nullopt;
  const Address words = memory_.value<std::uint32_t>(blob + tables_.field("CodeBlob::_frame_size"));
  return CodeSite{CodeSite::Kind::java,
                  words * sizeof(Address),
                  0,
                  {{release_.compiled_parts(tables_, memory_, blob).method, 0, {}}}};
}

std::optional<CodeSite> CodeCache::site_at(Address pc) const {
  using Kind = CodeSite::Kind;
  const Address blob = blob_at(pc);
  if (blob == 0) return std::nullopt;
  const std::string name = name_of(blob);
  if (holds_continuation_stubs(name)) return CodeSite{Kind::frozen_frames, 0, 0, {}};
  if (name.starts_with("upcall_stub"))
    return CodeSite{Kind::upcall, 0, release_.upcall_anchor_offset(tables_, memory_, blob), {}};

  const auto words = memory_.value<std::int32_t>(blob + tables_.field("CodeBlob::_frame_size"));
  if (words <= 0) return std::nullopt;
  CodeSite site{Kind::java, static_cast<Address>(words) * sizeof(Address), 0, {}};
  if (!name.ends_with("nmethod")) {
    site.kind = Kind::stub;
    return site;
  }
  const CompiledParts parts = release_.compiled_parts(tables_, memory_, blob);
  if (name == "native nmethod") {
    site.scopes.push_back({parts.method, 0, {}});
  } else if (pc == parts.deopt_handler || pc == parts.deopt_method_handle_handler) {
    site.kind = Kind::deoptimized;
    site.offset = memory_.value<std::uint32_t>(blob + tables_.field("nmethod::_orig_pc_offset"));
  } else {
    site.scopes = scopes_at(parts, pc);
    if (site.scopes.empty() || site.scopes.back().method != parts.method) return std::nullopt;
  }
  return site;
}

}  // namespace pintrace::hotspot
