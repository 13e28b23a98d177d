#include "runtimes/hotspot/vm/objects.hpp"

#include <algorithm>
#include <set>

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

std::vector<Address> Objects::referents(Address object) {
  std::vector<Address> found;
  Address klass = class_of(object);
  for (int depth = 0; depth < kDeepest && klass != 0 && !known(klass).name.starts_with('['); ++depth) {
    for (const std::uint32_t offset : metadata_.reference_fields(klass)) {
      if (const Address other = heap_.follow_field(object, offset).or_if_absent(0)) found.push_back(other);
    }
    klass = memory_.require(klass + vm_.offsets.super);
  }
  return found;
}

template <class Visit>
void Objects::for_each_element(Address array, std::size_t most, Slice slice, Visit visit) {
  if (array == 0) return;
  if (!class_name(array).starts_with("[L")) throw ReadError();
  // An array class's layout helper has the size of its header.
  const auto first =
      memory_.require<std::uint32_t>(class_of(array) + vm_.offsets.layout_helper) >> 16U & 0xffU;
  const std::uint32_t size = vm_.layout.compressed_oops != 0 ? 4 : 8;
  const auto length = memory_.require<std::uint32_t>(array + vm_.layout.array_length);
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
