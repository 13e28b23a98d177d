#include "runtimes/hotspot/vm/objects.hpp"

#include <algorithm>
#include <set>

#include "bpf/runtimes/hotspot_pointers.h"

namespace pintrace::hotspot {

constexpr int kDeepest = 64;  // of superclasses

KnownClass& Objects::known(Address klass) {
  constexpr std::size_t kMostRemembered = 65'536;
  if (const auto found = classes_.find(klass); found != classes_.end()) return found->second;
  auto name = metadata_.class_name(klass);
  if (!name || classes_.size() == kMostRemembered) throw ReadError();
  return classes_[klass] = {klass, std::move(*name), {}};
}

std::uint32_t Objects::offset_in(KnownClass& klass, std::string_view field) {
  for (const auto& [name, offset] : klass.fields) {
    if (name == field.data()) return offset;
  }
  std::uint32_t offset = 0;
  Address level = klass.address;
  for (int depth = 0; depth < kDeepest && level != 0 && !known(level).name.starts_with('['); ++depth) {
    offset = metadata_.find_field(level, field).or_if_absent(offset);
    level = memory_.require(level + vm_.offsets.super);
  }
  return klass.fields.emplace_back(field.data(), offset).second;
}

std::uint32_t Objects::required(KnownClass& klass, std::string_view field) {
  const std::uint32_t offset = offset_in(klass, field);
  if (offset == 0) throw ReadError();
  return offset;
}

Address Objects::mirror_of(Address klass) {
  const Address mirror = follow_handle(klass + vm_.offsets.mirror);
  if (class_name(mirror) != "java.lang.Class") throw ReadError();
  return mirror;
}

std::optional<std::int32_t> Objects::constant(Address klass, std::string_view field) {
  const std::uint32_t offset = offset_of(klass, field);
  return offset != 0 ? std::optional(memory_.require<std::int32_t>(mirror_of(klass) + offset)) : std::nullopt;
}

Address Objects::ancestor_named(Address klass, std::string_view ending) {
  for (int depth = 0; depth < kDeepest && klass != 0; ++depth) {
    if (known(klass).name.ends_with(ending)) return klass;
    klass = memory_.require(klass + vm_.offsets.super);
  }
  return 0;
}

const std::vector<std::uint32_t>& Objects::references_of(KnownClass& klass) {
  if (klass.references) return *klass.references;
  std::vector<std::uint32_t> offsets;
  Address level = klass.address;
  for (int depth = 0; depth < kDeepest && level != 0 && !known(level).name.starts_with('['); ++depth) {
    std::ranges::copy(metadata_.reference_fields(level, /*are_static=*/false), std::back_inserter(offsets));
    level = memory_.require(level + vm_.offsets.super);
  }
  return klass.references.emplace(std::move(offsets));
}

bool Objects::is_reference(Address object, std::string_view field) {
  KnownClass& klass = known_class_of(object);
  return std::ranges::count(references_of(klass), required(klass, field)) != 0;
}

std::vector<Address> Objects::follow_all(Address object, std::span<const std::uint32_t> offsets) {
  std::vector<Address> found;
  for (const std::uint32_t offset : offsets) {
    if (const Address other = heap_.follow_field(object, offset).or_if_absent(0)) found.push_back(other);
  }
  return found;
}

std::vector<Address> Objects::referents(Address object) {
  return follow_all(object, references_of(known_class_of(object)));
}

std::vector<Address> Objects::static_referents(Address klass) {
  return follow_all(mirror_of(klass), metadata_.reference_fields(klass, /*are_static=*/true));
}

// Most words that are no object fail the quick checks, which throw nothing.
bool Objects::is_object(Address address) {
  const Address klass = heap_.class_of(address, Heap::OldCopies::refused).value_or(0);
  if (klass == 0 || klass % sizeof(Address) != 0) return false;
  return classes_.contains(klass) ||
         (memory_.read<std::uint16_t>(memory_.read_or_zero(klass + vm_.offsets.class_name)) &&
          metadata_.class_name(klass));
}

// A word may have a pointer as a stack or as the heap stores it, and two if they are narrow.
std::vector<Address> Objects::among_words(Address start, Address end) {
  constexpr Address kLargestFrame = 4096;
  std::vector<Address> found;
  for (Address at = start; at < end && end - start <= kLargestFrame; at += sizeof(Address)) {
    const Address word = memory_.require(at);
    for (const Address pointer :
         {word, zgc_uncolour(word), jvm_widen(&vm_.layout, word), jvm_widen(&vm_.layout, word >> 32U)}) {
      if (pointer % 8 != 0 || pointer < vm_.layout.heap_start || pointer >= vm_.layout.heap_end) continue;
      const Address object = heap_.plain(pointer);
      if (std::ranges::count(found, object) == 0 && is_object(object)) found.push_back(object);
    }
  }
  return found;
}

// An array class's layout helper has the size of its header.
std::pair<std::uint32_t, std::uint32_t> Objects::layout_of_array(Address array) {
  if (!class_name(array).starts_with("[L")) throw ReadError();
  return {memory_.require<std::uint32_t>(class_of(array) + vm_.offsets.layout_helper) >> 16U & 0xffU,
          vm_.layout.compressed_oops != 0 ? 4 : 8};
}

Address Objects::element(Address array, std::uint64_t index) {
  const auto [first, size] = layout_of_array(array);
  if (index >= length_of(array)) throw ReadError();
  return heap_.follow_field(array, first + static_cast<std::uint32_t>(index) * size).or_if_absent(0);
}

template <class Visit>
void Objects::for_each_element(Address array, std::size_t most, Slice slice, Visit visit) {
  if (array == 0) return;
  const auto [first, size] = layout_of_array(array);
  const std::uint32_t length = length_of(array);
  if (length > most) throw ReadError();
  for (std::uint32_t index = slice.remainder; index < length; index += slice.divisor) {
    if (const Address element = heap_.follow_field(array, first + index * size).or_if_absent(0))
      visit(Element{first + index * size, element});
  }
}

std::vector<Objects::Element> Objects::placed_elements(Address array, std::size_t most) {
  std::vector<Element> found;
  for_each_element(array, most, {}, [&](Element element) { found.push_back(element); });
  return found;
}

std::vector<Address> Objects::elements(Address array, std::size_t most, Slice slice) {
  std::vector<Address> found;
  for_each_element(array, most, slice, [&](Element element) { found.push_back(element.object); });
  return found;
}

// Each round goes through its nodes in the order of their addresses, so that a page is read once.
std::vector<Address> Objects::members(Address set, std::size_t most, Slice slice) {
  constexpr std::size_t kLargestTable = std::size_t{16} * 1024 * 1024;
  const Address table = follow(follow(set, "map"), "table");
  std::set<Address> tables{table};
  std::vector<Address> nodes = elements(table, kLargestTable, slice);
  std::vector<Address> keys;
  for (std::size_t steps = 0; !nodes.empty() && keys.size() < most;) {
    steps += nodes.size();
    if (steps > 2 * kLargestTable) throw ReadError();
    std::ranges::sort(nodes);
    for (const Address node : std::exchange(nodes, {})) {
      const Address key = follow(node, "key");
      Address next = follow(node, "next");
      if (key != 0) {
        keys.push_back(key);
      } else if (has(node, "first")) {
        next = follow(node, "first");  // a bin that has become a tree keeps its list too
      } else if (has(node, "nextTable")) {
        // The table is growing, and this bin has moved to the next one.
        if (const Address larger = follow(node, "nextTable"); tables.insert(larger).second)
          std::ranges::copy(elements(larger, kLargestTable, slice), std::back_inserter(nodes));
      }
      if (next != 0) nodes.push_back(next);
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

}  // namespace pintrace::hotspot
