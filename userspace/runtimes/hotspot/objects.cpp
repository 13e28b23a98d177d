#include "runtimes/hotspot/objects.hpp"

#include <algorithm>

namespace pintrace::hotspot {

std::string Objects::class_name(Address object) const {
  return metadata_.class_name(heap_.class_of(object)).value_or(std::string(kUnreadable));
}

std::uint32_t Objects::offset_of(Address klass, std::string_view field) {
  constexpr std::size_t kMostRemembered = 65'536;
  constexpr int kDeepest = 64;
  if (klass == 0) return 0;
  if (const auto known = fields_.find({klass, field}); known != fields_.end()) return known->second;
  if (fields_.size() == kMostRemembered) fields_.clear();
  std::uint32_t offset = 0;
  Address holder = klass;
  for (int depth = 0; depth < kDeepest && metadata_.class_name(holder); ++depth) {
    offset = metadata_.find_field(holder, field).value_or(offset);
    holder = memory_.value<Address>(holder + vm_.tables.field("Klass::_super"));
  }
  return fields_[{klass, field}] = offset;
}

Address Objects::follow_at(Address object, std::uint32_t offset) {
  const Address target = offset != 0 ? heap_.follow_field(object, offset) : 0;
  doubt_ |= target != 0 && heap_.may_be_stale(object + offset);
  return target;
}

Address Objects::follow_handle(Address handle) {
  doubt_ |= heap_.may_be_stale(memory_.value<Address>(handle));
  return heap_.follow_handle(handle);
}

std::optional<std::int32_t> Objects::constant(Address klass, std::string_view field) {
  const std::uint32_t offset = offset_of(klass, field);
  return offset != 0 ? memory_.read<std::int32_t>(mirror_of(klass) + offset) : std::nullopt;
}

std::vector<Address> Objects::elements(Address array, std::size_t most) {
  // An array class's layout helper is negative, and has the size of its header and of an element.
  const auto layout =
      memory_.value<std::int32_t>(heap_.class_of(array) + vm_.tables.field("Klass::_layout_helper"));
  std::vector<Address> found;
  if (array == 0 || layout >= 0) return found;
  const auto first = static_cast<std::uint32_t>(layout) >> 16U & 0xffU;
  const std::uint32_t size = vm_.layout.compressed_oops != 0 ? 4 : 8;
  const auto length = static_cast<std::uint32_t>(
      std::min<std::size_t>(memory_.value<std::uint32_t>(array + vm_.layout.array_length), most));
  for (std::uint32_t index = 0; index < length; ++index) {
    if (const Address element = follow_at(array, first + index * size)) found.push_back(element);
  }
  return found;
}

// Each round goes through its nodes in the order of their addresses, so that a page is read once.
std::vector<Address> Objects::members(Address set, std::size_t most) {
  const Address map = follow(set, "map");
  std::vector<Address> nodes = elements(follow(map, "table"), 4 * most);
  std::ranges::copy(elements(follow(map, "nextTable"), 4 * most), std::back_inserter(nodes));
  std::vector<Address> keys;
  for (std::size_t left = 2 * most; !nodes.empty() && left > 0;) {
    nodes.resize(std::min(nodes.size(), left));
    left -= nodes.size();
    std::ranges::sort(nodes);
    for (const Address node : std::exchange(nodes, {})) {
      if (const Address key = follow(node, "key")) keys.push_back(key);
      // A bin that has become a tree keeps its list too.
      const Address next = follow(node, "next");
      if (const Address further = next != 0 ? next : follow(node, "first")) nodes.push_back(further);
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

}  // namespace pintrace::hotspot
