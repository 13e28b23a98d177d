#include "runtimes/hotspot/vm/heap.hpp"

#include <algorithm>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "bpf/runtimes/hotspot_copy.h"
#include "system/process/copier.hpp"

namespace pintrace::hotspot {

Address Heap::plain(Address object) const { return jvm_plain_address(&layout_, object); }

Read<Address> Heap::follow_handle(Address handle) const {
  Copier reader(memory_);
  return reader.outcome(result(::follow_handle(&reader, &layout_, handle)));
}

Read<Address> Heap::follow_field(Address object, std::uint32_t offset) const {
  Copier reader(memory_);
  return reader.outcome(result(::follow_field(&reader, &layout_, object, offset)));
}

Read<Address> Heap::follow_pointer(Address pointer) const {
  Copier reader(memory_);
  return reader.outcome(result(::follow_pointer(&reader, &layout_, pointer)));
}

Address Heap::follow_locked(Address pointer) const {
  constexpr Address kUnlocked = 1;
  Copier reader(memory_);
  const Address moved = follow_stack_pointer(&reader, &layout_, pointer);
  const auto mark = memory_.read<Address>(moved);
  return mark && (*mark & 3U) != kUnlocked ? result(moved) : pointer;
}

Read<Address> Heap::class_of(Address object, OldCopies old_copies) const {
  if (object == 0) return Absent();
  // An object with a compact header may be one word long.
  std::array<Address, 2> header{};
  const auto bytes = std::as_writable_bytes(std::span(header).first(vm_.compact_headers ? 1 : 2));
  if (memory_.read_some(object, bytes) != bytes.size()) return Failed();
  const auto [mark, second] = header;
  // A compact header has room for only one of the class and the new address.
  if ((vm_.compact_headers || old_copies == OldCopies::refused) && jvm_forwarded(object, mark) != object)
    return Failed();
  if (!vm_.compressed_classes) return second;
  const Address narrow =
      vm_.compact_headers ? mark >> vm_.offsets.class_in_mark_shift : static_cast<std::uint32_t>(second);
  if (narrow == 0) return Failed();
  return vm_.class_base + (narrow << vm_.class_shift);
}

Read<std::string> Heap::text_of(Address string, std::size_t most_bytes) const {
  const Address bytes = follow_field(string, layout_.string_value).value_or(0);
  if (class_of(string) != vm_.string_class || class_of(bytes) != vm_.bytes_class) return Failed();
  const auto length = memory_.read<std::uint32_t>(bytes + layout_.array_length);
  const auto coder = memory_.read<std::uint8_t>(string + layout_.string_coder);
  if (!length || !coder) return Failed();
  std::array<std::byte, kPageSize> buffer;
  const auto text = std::span(buffer).first(std::min<std::size_t>({*length, most_bytes, buffer.size()}));
  if (memory_.read_some(bytes + layout_.array_base, text) != text.size()) return Failed();
  return *coder == 0 ? latin1_to_utf8(text) : utf16_to_utf8(text);
}

Read<std::string> Heap::name_of(Address thread) const {
  constexpr std::size_t kLongest = 255;
  const auto name = text_of(follow_field(thread, layout_.thread_name).value_or(0), JVM_MOST_NAME_BYTES);
  if (!name) return Failed();
  return std::string(cut_text(*name, kLongest));
}

std::optional<ThreadName> Heap::thread_at(Address handle) const {
  const Address thread = follow_handle(handle).value_or(0);
  const std::uint64_t id = class_of(thread) ? memory_.read_or_zero(thread + layout_.thread_id) : 0;
  if (id == 0) return std::nullopt;
  return ThreadName{id, name_of(thread).value_or(std::string(kUnreadable))};
}

std::vector<Chunk> Heap::frozen_frames_of(Address thread) const {
  std::vector<Chunk> chunks;
  if (class_of(thread) != vm_.virtual_thread_class) return chunks;
  Address chunk =
      follow_field(follow_field(thread, layout_.continuation).value_or(0), layout_.tail).value_or(0);
  for (int count = 0; count < JVM_MOST_CHUNKS && class_of(chunk) == vm_.chunk_class; ++count) {
    Copier reader(memory_);
    const Address sp = memory_.read_or_zero<std::uint32_t>(chunk + layout_.chunk_sp);
    const Address end = chunk_end_of(&reader, &layout_, chunk);
    const Address words = chunk + layout_.chunk_base;
    if (sp < end) chunks.push_back({words + sp * sizeof(Address), words + end * sizeof(Address)});
    chunk = follow_field(chunk, layout_.chunk_parent).value_or(0);
  }
  return chunks;
}

}  // namespace pintrace::hotspot
