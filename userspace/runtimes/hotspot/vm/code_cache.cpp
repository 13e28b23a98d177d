#include "runtimes/hotspot/vm/code_cache.hpp"

#include <algorithm>
#include <tuple>

#include "runtimes/hotspot/vm/unsigned5.hpp"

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

// Across a call, compiled code keeps no register but the frame pointer.
KeptValue value_at(std::uint32_t location) {
  return {(location & kInRegister) != 0 ? KeptValue::Place::frame_pointer : KeptValue::Place::stack,
          (location & kTypeMask) == kNarrowObject, (location >> kOffsetShift) * kStackSlotSize};
}

// An instruction belongs to the call that follows it rather than to the one before.
std::int64_t distance_to(const Descriptor& descriptor, std::int64_t pc_offset) {
  const std::int64_t ahead = descriptor.pc_offset - pc_offset;
  return descriptor.scope_offset == 0 ? INT64_MAX : ahead >= 0 ? ahead : -2 * ahead;
}

bool has_continuation_stubs(std::string_view name) {
  return name.find("continuation") != std::string_view::npos;
}

}  // namespace

CodeCache::CodeCache(const Offsets& offsets, const Memory& memory) : offsets_(offsets), memory_(memory) {
  constexpr std::uint32_t kMostHeaps = 8;
  const Address list = memory.require(offsets.code_heaps);
  const Address entries = memory.require(list + offsets.list_data);
  const auto count = std::min(memory.require<std::uint32_t>(list + offsets.list_size), kMostHeaps);
  for (std::uint32_t index = 0; index < count; ++index) {
    const Address heap = memory.require(entries + index * sizeof(Address));
    heaps_.push_back({memory.require(heap + offsets.code_start), memory.require(heap + offsets.code_end),
                      memory.require(heap + offsets.segment_map),
                      memory.require<std::uint32_t>(heap + offsets.segment_shift) % 32});
  }
}

Address CodeCache::part_of(Address blob, const CompiledPart& part) const {
  return (part.base != 0 ? memory_.read_or_zero(blob + part.base) : blob) +
         part.first.read_or_zero(memory_, blob) + part.second.read_or_zero(memory_, blob);
}

Address CodeCache::upcall_anchor_of(Address blob) const {
  const Address last_member = offsets_.blob_header_size.read_or_zero(memory_, blob) - sizeof(Address);
  return memory_.read_or_zero<std::uint32_t>(
      blob + (offsets_.upcall_anchor != 0 ? offsets_.upcall_anchor : last_member));
}

std::string CodeCache::contents_of(Address blob) const {
  constexpr std::uint32_t kLargest = 256 * 1024;
  std::string code(std::min(memory_.read_or_zero<std::uint32_t>(blob + offsets_.blob_size), kLargest), '\0');
  code.resize(memory_.read_some(blob, std::as_writable_bytes(std::span(code))));
  return code;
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
    const bool used = memory_.read_or_zero<std::uint8_t>(block + offsets_.block_used) != 0;
    return used ? block + offsets_.block_size : 0;
  }
  return 0;
}

std::string CodeCache::name_of(Address blob) const {
  return memory_.read_text(memory_.read_or_zero(blob + offsets_.blob_name)).value_or("");
}

std::string CodeCache::continuation_stubs() const {
  constexpr int kMostBlocks = 4096;  // it is among the first that the JVM makes
  std::vector<Address> blocks;
  std::ranges::transform(heaps_, std::back_inserter(blocks), &Heap::start);
  // All heaps at once, since only one of them has stubs and the others may be full of methods.
  for (int count = 0; count < kMostBlocks; ++count) {
    for (std::size_t index = 0; index < heaps_.size(); ++index) {
      const Address segments = memory_.read_or_zero<std::uint32_t>(blocks[index]);
      const Address blob = blocks[index] + offsets_.block_size;
      blocks[index] += segments << heaps_[index].segment_shift;
      if (segments != 0 && blob_at(blob) == blob && has_continuation_stubs(name_of(blob)))
        return contents_of(blob);
    }
  }
  return {};
}

std::vector<KeptValue> CodeCache::locks_at(Address blob, std::uint32_t offset) const {
  std::vector<KeptValue> locks;
  Unsigned5Reader reader(memory_, part_of(blob, offsets_.compiled->scopes) + offset, offsets_.lowest_digit);
  for (auto count = static_cast<std::uint8_t>(offset != 0 ? reader.next() : 0); count > 0; --count) {
    reader.skip(1);  // where the lock word is
    const std::uint32_t code = reader.next();
    const std::uint32_t value = reader.next();
    if (code != kLocation && code != kConstantObject && code != kKnownObject) break;
    // A lock that the compiler proved needless was never taken.
    const bool eliminated = reader.byte() != 0;
    if (eliminated || code == kKnownObject) continue;
    if (code == kConstantObject) {
      locks.push_back({KeptValue::Place::constant, false,
                       part_of(blob, offsets_.compiled->constants) + (value - 1) * sizeof(Address)});
    } else {
      locks.push_back(value_at(value));
    }
  }
  return locks;
}

std::optional<KeptValue> CodeCache::first_argument_at(Address blob, std::uint32_t offset) const {
  Unsigned5Reader reader(memory_, part_of(blob, offsets_.compiled->scopes) + offset, offsets_.lowest_digit);
  if (offset == 0 || reader.next() < 2) return std::nullopt;
  const std::uint32_t receiver = reader.next();
  reader.skip(1);
  const bool is_location =
      reader.next() == kLocation && (receiver == kLocation || receiver == kConstantObject);
  const std::uint32_t location = reader.next();
  return is_location && (location & kTypeMask) != 0 ? std::optional(value_at(location)) : std::nullopt;
}

std::vector<Scope> CodeCache::scopes_at(Address blob, Address pc, bool or_near) const {
  constexpr std::size_t kDeepestInlining = 256;
  constexpr std::size_t kMostDescriptors = 65'536;
  const auto wanted = static_cast<std::int32_t>(pc - part_of(blob, offsets_.compiled->code));
  std::vector<Descriptor> descriptors(std::min(
      (part_of(blob, offsets_.compiled->descriptors_end) - part_of(blob, offsets_.compiled->descriptors)) /
          sizeof(Descriptor),
      kMostDescriptors));
  std::ignore = memory_.read_some(part_of(blob, offsets_.compiled->descriptors),
                                  std::as_writable_bytes(std::span(descriptors)));
  const auto found = std::ranges::min_element(
      descriptors, {}, [&](const Descriptor& one) { return distance_to(one, wanted); });
  std::vector<Scope> scopes;
  if (found == descriptors.end() || (found->pc_offset != wanted && !or_near)) return scopes;
  for (std::uint32_t offset = found->scope_offset; offset != 0 && scopes.size() < kDeepestInlining;) {
    Unsigned5Reader reader(memory_, part_of(blob, offsets_.compiled->scopes) + offset, offsets_.lowest_digit);
    Scope& scope = scopes.emplace_back();
    offset = reader.next();
    scope.method = memory_.read_or_zero(part_of(blob, offsets_.compiled->metadata) +
                                        (reader.next() - 1) * sizeof(Address));
    scope.bytecode = std::max(reader.next(), 1U) - 1;  // 0 is the entry of a synchronized method
    scope.first_argument = first_argument_at(blob, reader.next());
    reader.skip(1);  // the expressions
    scope.locks = locks_at(blob, reader.next());
  }
  return scopes;
}

std::optional<CodeSite> CodeCache::method_around(Address pc) const {
  const Address blob = blob_at(pc);
  if (blob == 0 || !offsets_.compiled || !name_of(blob).ends_with("nmethod")) return std::nullopt;
  const Address words = memory_.read_or_zero<std::uint32_t>(blob + offsets_.frame_size);
  const Address method = memory_.read_or_zero(blob + offsets_.compiled->method);
  CodeSite site{CodeSite::Kind::java, words * sizeof(Address), 0, {}};
  if (name_of(blob) == "nmethod") site.scopes = scopes_at(blob, pc, /*or_near=*/true);
  if (site.scopes.empty() || site.scopes.back().method != method) site.scopes = {{method, 0, {}}};
  return site;
}

std::optional<CodeSite> CodeCache::site_at(Address pc) const {
  using Kind = CodeSite::Kind;
  const Address blob = blob_at(pc);
  if (blob == 0) return std::nullopt;
  const std::string name = name_of(blob);
  if (has_continuation_stubs(name)) return CodeSite{Kind::frozen_frames, 0, 0, {}};
  if (name.starts_with("upcall_stub")) return CodeSite{Kind::upcall, 0, upcall_anchor_of(blob), {}};

  const auto words = memory_.read_or_zero<std::int32_t>(blob + offsets_.frame_size);
  if (words <= 0) return std::nullopt;
  CodeSite site{Kind::java, static_cast<Address>(words) * sizeof(Address), 0, {}};
  if (!name.ends_with("nmethod")) {
    site.kind = Kind::stub;
    return site;
  }
  if (!offsets_.compiled) return std::nullopt;
  const CompiledOffsets& compiled = *offsets_.compiled;
  const Address method = memory_.read_or_zero(blob + compiled.method);
  const auto starts_here = [&](const CompiledPart& handler) { return part_of(blob, handler) == pc; };
  if (name == "native nmethod") {
    site.scopes.push_back({method, 0, {}});
  } else if (std::ranges::any_of(compiled.deopt_handlers, starts_here)) {
    site.kind = Kind::deoptimized;
    site.offset = memory_.read_or_zero<std::uint32_t>(blob + compiled.original_pc);
  } else {
    site.scopes = scopes_at(blob, pc, /*or_near=*/false);
    if (site.scopes.empty() || site.scopes.back().method != method) return std::nullopt;
  }
  return site;
}

}  // namespace pintrace::hotspot
