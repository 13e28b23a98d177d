#pragma once

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "formats/recording/encoding/chunk_encoder.hpp"
#include "formats/recording/encoding/field_types.hpp"
#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {

// Writes any struct that lists its fields as a Protocol Buffers message.
class FieldWriter {
 public:
  template <HasFields Message>
  std::string encode(const Message& message) {
    std::string bytes;
    protozero::pbf_writer to(bytes);
    Message::fields(message, [&](FieldName name, const auto& value) {
      if (!is_zero(value)) put(to, name.number, value);
    });
    return bytes;
  }

  // The stacks and places that the messages so far refer to, as fields of a StoredDump.
  [[nodiscard]] std::string tables() const { return stack_table_ + place_table_; }
  // Whether a FieldReader will take them. Its count of their weight is no higher than ours.
  [[nodiscard]] bool is_within_limits() const { return weight_ <= kHeaviestDump && !has_long_list_; }

 private:
  template <class Value>
  static bool is_zero(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || TimeField<Value>) return value == Value();
    if constexpr (requires { value.empty(); }) return value.empty();
    return false;
  }

  template <class Value>
  void put(protozero::pbf_writer& to, std::uint32_t number, const Value& value) {
    if constexpr (std::unsigned_integral<Value>) {
      to.add_uint64(number, value);
    } else if constexpr (std::integral<Value> || TimeField<Value>) {
      to.add_sint64(number, static_cast<std::int64_t>(bits_of(value)));
    } else if constexpr (std::same_as<Value, double>) {
      to.add_double(number, value);
    } else if constexpr (NamedEnum<Value>) {
      to.add_string(number, name_of(value).data(), name_of(value).size());
    } else if constexpr (OptionalField<Value>) {
      if (value) put(to, number, *value);
    } else if constexpr (MapField<Value>) {
      put_map(to, number, value);
    } else if constexpr (ListField<Value>) {
      weight_ += value.size() * sizeof(typename Value::value_type);
      for (const auto& item : value) put(to, number, item);
    } else if constexpr (HasFields<Value>) {
      to.add_message(number, encode(value));
    } else {
      put_special(to, number, value);
    }
  }

  // Sorted, so that the same evidence always gives the same bytes.
  template <class Map>
  void put_map(protozero::pbf_writer& to, std::uint32_t number, const Map& map) {
    std::vector<const typename Map::value_type*> entries;
    entries.reserve(map.size());
    for (const auto& entry : map) entries.push_back(&entry);
    std::ranges::sort(entries, {}, [](const auto* entry) { return entry->first; });
    weight_ += map.size() * (sizeof(typename Map::value_type) + kWeightOfNode);
    for (const auto* entry : entries) {
      std::string bytes;
      protozero::pbf_writer pair(bytes);
      put(pair, 1, entry->first);
      put(pair, 2, entry->second);
      to.add_message(number, bytes);
    }
  }

  void put_special(protozero::pbf_writer& to, std::uint32_t number, const std::string& text);
  void put_special(protozero::pbf_writer& to, std::uint32_t number, const SharedStack& stack);
  void put_special(protozero::pbf_writer& to, std::uint32_t number, const SharedPlace& place);
  void put_special(protozero::pbf_writer& to, std::uint32_t number, const Frame& frame);
  void put_special(protozero::pbf_writer& to, std::uint32_t number, const Event& event);
  void put_special(protozero::pbf_writer& to, std::uint32_t number, const std::vector<Event>& events);

  std::string stack_table_, place_table_;
  std::unordered_map<std::string, std::uint32_t> stacks_, places_;
  std::unordered_map<const void*, std::uint32_t> by_address_;
  std::size_t weight_ = 0;
  bool has_long_list_ = false;
};

}  // namespace pintrace::recording
