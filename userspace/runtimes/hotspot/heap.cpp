#include "runtimes/hotspot/heap.hpp"

#include <algorithm>
#include <locale>

#include "base/text.hpp"

namespace pintrace::hotspot {
namespace {

// A surrogate without its partner ends the text.
std::string to_utf8(const std::u16string& text) {
  std::u8string bytes(3 * text.size(), 0);
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, text.data(), text.data() + text.size(), read, bytes.data(), bytes.data() + bytes.size(),
           written);
  return {bytes.data(), written};
}

template <class Unit>
std::optional<std::u16string> read_units(const Memory& memory, Address address, std::size_t bytes) {
  std::vector<Unit> units(bytes / sizeof(Unit));
  const auto into = std::as_writable_bytes(std::span(units));
  if (memory.read_some(address, into) != into.size()) return std::nullopt;
  return std::u16string(units.begin(), units.end());
}

}  // namespace

Address Heap::current_copy(Address object) const {
  return object != 0 && layout_.forwarding != 0 ? jvm_forwarded(object, memory_.value<Address>(object))
                                                : object;
}

Address Heap::follow_pointer(Address pointer) const { return current_copy(jvm_uncolour(&layout_, pointer)); }

Address Heap::follow_handle(Address handle) const {
  return follow_pointer(memory_.value<Address>(memory_.value<Address>(handle)));
}

Address Heap::follow_field(Address object, std::uint32_t offset) const {
  if (object == 0) return 0;
  return layout_.compressed_oops != 0
             ? current_copy(jvm_widen(&layout_, memory_.value<std::uint32_t>(object + offset)))
             : follow_pointer(memory_.value<Address>(object + offset));
}

Address Heap::class_of(Address object) const {
  constexpr unsigned kClassInMarkShift = 42;
  const auto mark = memory_.read<Address>(object);
  // A collector that is moving the object has put its new address where the class was.
  if (!mark || (vm_.compact_headers && jvm_forwarded(object, *mark) != object)) return 0;
  if (!vm_.compressed_classes) return memory_.value<Address>(object + sizeof *mark);
  const Address narrow =
      vm_.compact_headers ? *mark >> kClassInMarkShift : memory_.value<std::uint32_t>(object + sizeof *mark);
  return narrow != 0 ? vm_.class_base + (narrow << vm_.class_shift) : 0;
}

// ZGC mends a pointer to a moved object only when Java code loads it. Until then, something else may be
// there.
bool Heap::may_be_stale(Address field) const {
  return layout_.stale_pointer_mask != 0 &&
         (memory_.value<Address>(field) & memory_.value<Address>(layout_.stale_pointer_mask)) != 0;
}

std::optional<std::string> Heap::name_of(Address thread) const {
  const Address string = follow_field(thread, layout_.thread_name);
  const Address bytes = follow_field(string, layout_.string_value);
  if (class_of(string) != vm_.string_class || class_of(bytes) != vm_.bytes_class) return std::nullopt;
  const std::size_t size = std::min<std::uint32_t>(memory_.value<std::uint32_t>(bytes + layout_.array_length),
                                                   JVM_MOST_NAME_BYTES);
  if (size > 0 && (may_be_stale(thread + layout_.thread_name) || may_be_stale(string + layout_.string_value)))
    return std::nullopt;
  const bool latin1 = memory_.value<std::uint8_t>(string + vm_.string_coder) == 0;
  const auto text =
      (latin1 ? read_units<std::uint8_t> : read_units<char16_t>)(memory_, bytes + layout_.array_base, size);
  if (!text) return std::nullopt;
  constexpr std::size_t kLongest = 255;
  return std::string(cut_text(to_utf8(*text), kLongest));
}

std::optional<ThreadName> Heap::thread_on(Address java_thread) const {
  return identity_of(java_thread != 0 ? follow_handle(java_thread + layout_.vthread) : 0);
}

std::optional<ThreadName> Heap::identity_of(Address thread) const {
  const auto id = memory_.value<std::uint64_t>(thread + layout_.thread_id);
  if (class_of(thread) == 0 || id == 0) return std::nullopt;
  return ThreadName{id, name_of(thread).value_or(std::string(kUnreadable))};
}

std::vector<Chunk> Heap::frozen_frames_of(Address thread) const {
  std::vector<Chunk> chunks;
  if (class_of(thread) != vm_.virtual_thread_class) return chunks;
  Address chunk = follow_field(follow_field(thread, layout_.continuation), layout_.tail);
  for (int count = 0; count < JVM_MOST_CHUNKS && class_of(chunk) == vm_.chunk_class; ++count) {
    const Address sp = memory_.value<std::uint32_t>(chunk + layout_.chunk_sp);
    const Address bottom = memory_.value<std::uint32_t>(chunk + layout_.chunk_bottom);
    const Address words = chunk + layout_.chunk_base;
    if (sp < bottom) chunks.push_back({words + sp * sizeof(Address), words + bottom * sizeof(Address)});
    chunk = follow_field(chunk, layout_.chunk_parent);
  }
  return chunks;
}

}  // namespace pintrace::hotspot
