#include "runtimes/python/objects.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/encodings.hpp"

namespace pintrace::python {
namespace {

constexpr Address kWordSize = sizeof(Address);
constexpr Address kNameOfType = 24, kSizeOfInstance = 32, kFlagsOfType = 168, kBaseOfType = 256;
constexpr Address kSizeOfItem = 40, kSlotsOfType = 240, kDictOfType = 264, kDictOffsetOfType = 288;
constexpr Address kItemsOfList = 24;
constexpr int kMostBases = 32;

std::vector<Address> read_words(const Memory& memory, Address start, std::size_t count) {
  // In pieces, so that a wrong count costs no more than the memory that is really there.
  constexpr std::size_t kPiece = 8192;
  std::vector<Address> words;
  while (words.size() < count) {
    const std::size_t done = words.size();
    words.resize(std::min(count, done + kPiece));
    const auto bytes = std::as_writable_bytes(std::span(words).subspan(done));
    if (memory.read_some(start + done * kWordSize, bytes) != bytes.size()) throw ReadError();
  }
  return words;
}

}  // namespace

const std::string& Objects::name_of_type(Address type) {
  auto known = type_names_.find(type);
  if (known == type_names_.end())
    known = type_names_.emplace(type, memory_.read_text(memory_.require(type + kNameOfType)).require()).first;
  return known->second;
}

Address Objects::base_named(Address object, std::string_view name) {
  Address type = type_of(object);
  for (int depth = 0; type != 0 && depth < kMostBases; ++depth, type = memory_.require(type + kBaseOfType)) {
    if (name_of_type(type) == name) return type;
  }
  return 0;
}

std::vector<std::string> Objects::class_names(Address type) {
  constexpr Address kIsOnHeap = 512;
  std::vector<std::string> names;
  for (; type != 0 && names.size() < kMostBases; type = memory_.require(type + kBaseOfType)) {
    std::string& name = names.emplace_back(name_of_type(type));
    if (name.find('.') != std::string::npos || (memory_.require(type + kFlagsOfType) & kIsOnHeap) == 0)
      continue;
    const Address module = find_item(memory_.require(type + kDictOfType), "__module__");
    if (module != 0 && type_name(module) == "str") name.insert(0, text_of(module) + ".");
  }
  return names;
}

bool Objects::has_frame(Address generator) const {
  return memory_.require(type_of(generator) + kSizeOfItem) != 0;
}

std::string Objects::text_of(Address string) const {
  constexpr std::uint32_t kIsCompact = 32, kIsAscii = 64;
  const auto state = memory_.require<std::uint32_t>(string + PY_STRING_STATE);
  const std::uint32_t width = state >> 2U & 7U;
  const auto length = memory_.require<std::uint64_t>(string + PY_SIZE);
  if ((state & kIsCompact) == 0 || !std::has_single_bit(width) || length > UINT32_MAX) throw ReadError();
  std::array<std::byte, PY_MOST_TEXT_BYTES> buffer{};
  const auto bytes = std::span(buffer).first(std::min<std::size_t>(length * width, buffer.size()));
  const Address data =
      string + ((state & kIsAscii) != 0 ? python_.layout.ascii_data : python_.layout.wide_data);
  if (memory_.read_some(data, bytes) != bytes.size()) throw ReadError();
  return width == 1 ? latin1_to_utf8(bytes) : width == 2 ? utf16_to_utf8(bytes) : utf32_to_utf8(bytes);
}

std::uint64_t Objects::number_of(Address object) const {
  constexpr Address kDigits = 24;
  constexpr unsigned kDigitBits = 30;
  // From 3.12 on, the low bits have the sign.
  const std::uint64_t size = memory_.require(object + PY_SIZE);
  const std::uint64_t count = python_.minor >= 12 ? size >> 3U : std::min(size, -size);
  if (count > 2) throw ReadError();
  std::uint64_t number = 0;
  for (unsigned index = 0; index < count; ++index)
    number |= std::uint64_t{memory_.require<std::uint32_t>(object + kDigits + Address{4} * index)}
              << index * kDigitBits;
  return number;
}

std::optional<double> Objects::real_of(Address object) const {
  if (object == 0) return std::nullopt;
  if (type_of(object) == python_.layout.float_type) return memory_.require<double>(object + PY_SIZE);
  if (type_of(object) != python_.layout.int_type) return std::nullopt;
  const auto size = memory_.require<std::int64_t>(object + PY_SIZE);
  const bool is_negative = python_.minor >= 12 ? (size & 3) == 2 : size < 0;
  const auto magnitude = static_cast<double>(number_of(object));
  return is_negative ? -magnitude : magnitude;
}

std::vector<std::uint8_t> Objects::bytes_at(Address start, std::uint64_t size, std::uint64_t most) const {
  if (size > most) throw ReadError();
  std::vector<std::uint8_t> bytes(size);
  if (size != 0 && memory_.read_some(start, std::as_writable_bytes(std::span(bytes))) != size)
    throw ReadError();
  return bytes;
}

Address Objects::item_of_tuple(Address tuple, std::size_t index) const {
  if (index >= memory_.require(tuple + PY_SIZE)) throw ReadError();
  return memory_.require(tuple + (python_.minor >= 14 ? 32 : 24) + index * kWordSize);
}

std::uint64_t Objects::length_of(Address container) {
  constexpr Address kLengthOfSet = 24;
  if (container == 0) throw ReadError();
  if (type_name(container) == "set") return memory_.require(container + kLengthOfSet);
  for (const std::string_view type : {"list", "collections.deque", "dict"}) {
    if (base_named(container, type) != 0) return memory_.require(container + PY_SIZE);
  }
  throw ReadError();
}

std::vector<Address> Objects::elements_of(Address container, std::size_t most) {
  const std::uint64_t length = length_of(container);
  if (length > most) throw ReadError();
  if (type_name(container) == "set") return members_of(container, most);
  if (type_name(container) == "list")
    return read_words(memory_, memory_.require(container + kItemsOfList), length);
  if (base_named(container, "dict") == 0) throw ReadError();
  std::vector<Address> keys;
  for (const Item& item : items_of(container)) keys.push_back(item.key);
  return keys;
}

// Up to 3.12 it has a list and the index of the next item. Later it has a ring.
std::uint64_t Objects::jobs_in_simple_queue(Address queue) {
  constexpr std::uint64_t kMostNones = 1024;
  const auto word = [&](Address offset) { return memory_.require(queue + offset); };
  const bool has_ring = python_.minor >= 13;
  const Address items = has_ring ? word(40) : memory_.require(word(32) + kItemsOfList);
  const std::uint64_t room = has_ring ? word(48) : length_of(word(32));
  const std::uint64_t first = word(has_ring ? 32 : 40);
  const std::uint64_t count = has_ring ? word(56) : room - first;
  if (count > room || room > UINT32_MAX) throw ReadError();
  std::uint64_t jobs = count;
  while (jobs > 0 && count - jobs < kMostNones &&
         type_name(memory_.require(items + (first + jobs - 1) % room * kWordSize)) == "NoneType")
    --jobs;
  return jobs;
}

// An entry has a key and a value, after a hash unless all keys are strings.
std::vector<Objects::Item> Objects::items_in(Address keys, Address values) const {
  constexpr std::size_t kMostItems = std::size_t{1} << 20U;
  const auto index_bits = memory_.require<std::uint8_t>(keys + PY_KEYS_INDEX_BITS);
  const std::size_t stride = memory_.require<std::uint8_t>(keys + PY_KEYS_INDEX_BITS + 1) == 0 ? 3 : 2;
  const auto count = memory_.require<std::uint64_t>(keys + PY_KEYS_COUNT);
  if (index_bits > 31 || count > kMostItems) throw ReadError();
  const auto words = read_words(memory_, keys + PY_KEYS_INDEX + (Address{1} << index_bits), count * stride);
  const auto apart =
      read_words(memory_, values + (python_.minor >= 13 ? kWordSize : 0), values != 0 ? count : 0);
  std::vector<Item> items;
  for (std::size_t index = 0; index < count; ++index) {
    const Item item{words[(index + 1) * stride - 2],
                    values != 0 ? apart[index] : words[(index + 1) * stride - 1]};
    if (item.key != 0 && item.value != 0) items.push_back(item);
  }
  return items;
}

std::vector<Objects::Item> Objects::items_of(Address dict) const {
  if (dict == 0) return {};
  return items_in(memory_.require(dict + PY_DICT_KEYS), memory_.require(dict + PY_DICT_KEYS + kWordSize));
}

Address Objects::value_among(const std::vector<Item>& items, std::string_view key) {
  const auto found = std::ranges::find_if(items, [&](const Item& item) {
    return memory_.require(item.key + PY_SIZE) == key.size() && type_name(item.key) == "str" &&
           text_of(item.key) == key;
  });
  return found != items.end() ? found->value : 0;
}

// Each member has a name, a type, an offset, flags and a text.
Address Objects::offset_of_slot(Address type, std::string_view name) {
  constexpr Address kMemberSize = 40, kMostMembers = 256;
  constexpr int kObject = 6, kObjectOrUnset = 16;
  auto known = slots_.find(type);
  if (known == slots_.end()) {
    Numbers::mapped_type slots;
    Address base = type;
    for (int depth = 0; base != 0 && depth < kMostBases;
         ++depth, base = memory_.require(base + kBaseOfType)) {
      const Address first = memory_.require(base + kSlotsOfType);
      for (Address at = first;
           first != 0 && at < first + kMostMembers * kMemberSize && memory_.require(at) != 0;
           at += kMemberSize) {
        if (const int kind = memory_.require<int>(at + kWordSize); kind == kObject || kind == kObjectOrUnset)
          slots.emplace(memory_.read_text(memory_.require(at)).require(),
                        memory_.require(at + 2 * kWordSize));
      }
    }
    known = slots_.emplace(type, std::move(slots)).first;
  }
  const auto found = known->second.find(name);
  return found != known->second.end() ? found->second : 0;
}

// A class only ever adds to the keys, so the index of one holds for all its instances.
Address Objects::inline_value(Address keys, Address values, std::string_view name) {
  auto& indexes = value_indexes_[keys];
  auto known = indexes.find(name);
  if (known == indexes.end()) {
    constexpr std::uint64_t kMostShared = 64;
    const Address entries =
        keys + PY_KEYS_INDEX + (Address{1} << memory_.require<std::uint8_t>(keys + PY_KEYS_INDEX_BITS) % 32);
    std::vector<Item> items(std::min(memory_.require(keys + PY_KEYS_COUNT), kMostShared));
    for (std::size_t index = 0; index < items.size(); ++index)
      items[index] = {memory_.require(entries + 2 * index * kWordSize), index + 1};
    known = indexes.emplace(name, value_among(items, name)).first;
  }
  // The indexes count from 1, and from 3.13 on the values come after a word of counts.
  return known->second != 0
             ? memory_.require(values + (known->second - (python_.minor >= 13 ? 0 : 1)) * kWordSize)
             : 0;
}

// Until its dict is asked for, an instance has only an array of values, and its class has their keys.
Address Objects::attribute_of(Address object, std::string_view name) {
  constexpr Address kHasManagedDict = 16, kHasInlineValues = 4;
  if (object == 0) return 0;
  const Address type = type_of(object);
  const Address flags = memory_.require(type + kFlagsOfType);
  if (const Address slot = offset_of_slot(type, name); slot != 0) return memory_.require(object + slot);
  if ((flags & kHasManagedDict) == 0) {
    const auto offset = memory_.require<std::int64_t>(type + kDictOffsetOfType);
    return offset > 0 ? find_item(memory_.require(object + static_cast<Address>(offset)), name) : 0;
  }
  const Address dict = memory_.require(object - 3 * kWordSize);
  if (dict != 0 && dict % 2 == 0) return find_item(dict, name);
  const Address values = python_.minor == 11               ? memory_.require(object - 4 * kWordSize)
                         : python_.minor == 12             ? (dict != 0 ? dict + 1 : 0)
                         : (flags & kHasInlineValues) == 0 ? 0
                                                           : object + memory_.require(type + kSizeOfInstance);
  return values != 0 ? inline_value(memory_.require(type + python_.offsets.shared_keys), values, name) : 0;
}

// An entry has a key and a hash, which is all ones if the key was taken out.
std::vector<Address> Objects::members_of(Address set, std::size_t most) const {
  constexpr Address kMask = 32, kTable = 40;
  const auto mask = memory_.require(set + kMask);
  const Address table = memory_.require(set + kTable);
  if (mask / 8 > most) throw ReadError();
  const auto words = read_words(memory_, table, 2 * (mask + 1));
  std::vector<Address> members;
  for (std::size_t at = 0; at < words.size() && members.size() < most; at += 2) {
    if (words[at] != 0 && words[at + 1] != ~Address{0}) members.push_back(words[at]);
  }
  return members;
}

Address Objects::variable_of(Address module, std::string_view name) {
  constexpr Address kDictOfModule = 16;
  return module != 0 && base_named(module, "module") != 0
             ? find_item(memory_.require(module + kDictOfModule), name)
             : 0;
}

}  // namespace pintrace::python
