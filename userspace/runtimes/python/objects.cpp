#include "runtimes/python/objects.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/encodings.hpp"

namespace pintrace::python {
namespace {

constexpr Address kWordSize = sizeof(Address);
constexpr Address kNameOfType = 24, kSizeOfInstance = 32, kFlagsOfType = 168, kBaseOfType = 256;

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
  constexpr int kDeepest = 32;
  Address type = type_of(object);
  for (int depth = 0; type != 0 && depth < kDeepest; ++depth, type = memory_.require(type + kBaseOfType)) {
    if (name_of_type(type) == name) return type;
  }
  return 0;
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
  const std::uint64_t count = memory_.require(object + PY_SIZE) >> (python_.minor >= 12 ? 3U : 0U);
  if (count > 2) throw ReadError();
  std::uint64_t number = 0;
  for (unsigned index = 0; index < count; ++index)
    number |= std::uint64_t{memory_.require<std::uint32_t>(object + kDigits + Address{4} * index)}
              << index * kDigitBits;
  return number;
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

// Until its dict is asked for, an instance has only an array of values, and its class has their keys.
Address Objects::attribute_of(Address object, std::string_view name) {
  constexpr Address kHasManagedDict = 16, kHasInlineValues = 4;
  if (object == 0) return 0;
  const Address type = type_of(object);
  const Address flags = memory_.require(type + kFlagsOfType);
  if ((flags & kHasManagedDict) == 0) return 0;
  const Address dict = memory_.require(object - 3 * kWordSize);
  if (dict != 0 && dict % 2 == 0) return find_item(dict, name);
  const Address values = python_.minor == 11               ? memory_.require(object - 4 * kWordSize)
                         : python_.minor == 12             ? (dict != 0 ? dict + 1 : 0)
                         : (flags & kHasInlineValues) == 0 ? 0
                                                           : object + memory_.require(type + kSizeOfInstance);
  return values != 0
             ? value_among(items_in(memory_.require(type + python_.offsets.shared_keys), values), name)
             : 0;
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
