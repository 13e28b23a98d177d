#pragma once

#include <protozero/pbf_reader.hpp>

#include "formats/recording/encoding/field_types.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/rows.hpp"

namespace pintrace::recording {

// Reads what a FieldWriter has written. It skips unknown fields, and throws Damage for anything that makes no
// sense, or would take too much memory.
class FieldReader {
 public:
  template <HasFields Message>
  void decode(std::string_view bytes, Message& message) {
    // A field that is left out is zero, whatever the struct's own default.
    Message::fields(message, [](FieldName /*name*/, auto& value) { clear(value); });
    for_each_field(bytes, [&](protozero::pbf_reader& from) {
      bool is_known = false;
      Message::fields(message, [&, number = from.tag()](FieldName name, auto& value) {
        if (name.number != number) return;
        is_known = true;
        get(from, value);
      });
      return is_known;
    });
  }

  // `take` returns false for a field that it has not read.
  template <class Take>
  static void for_each_field(std::string_view bytes, Take take) try {
    for (protozero::pbf_reader from(bytes.data(), bytes.size()); from.next();) {
      if (!take(from)) from.skip();
    }
  } catch (const protozero::exception&) {
    throw Damage();
  }

  static std::string_view bytes_in(protozero::pbf_reader& from);
  // For the tables of a StoredDump, which come first.
  void add_stack(std::string_view bytes);
  void add_place(std::string_view bytes);

 private:
  template <class Value>
  static void clear(Value& value) {
    if constexpr (HasFields<Value>) {
      Value::fields(value, [](FieldName /*name*/, auto& inner) { clear(inner); });
    } else if constexpr (std::same_as<Value, Event>) {
      clear(value.stack);
    } else if constexpr (std::same_as<Value, SharedStack>) {
      value = std::make_shared<const Stack>();
    } else {
      value = Value();
    }
  }

  static protozero::pbf_reader& expect(protozero::pbf_reader& from, protozero::pbf_wire_type type);
  void add_weight(std::size_t weight);

  template <class Value>
  void get(protozero::pbf_reader& from, Value& value) {
    using Wire = protozero::pbf_wire_type;
    if constexpr (std::unsigned_integral<Value>) {
      value = static_cast<Value>(expect(from, Wire::varint).get_uint64());
    } else if constexpr (std::integral<Value> || TimeField<Value>) {
      set_bits(value, bits_of(expect(from, Wire::varint).get_sint64()));
    } else if constexpr (std::same_as<Value, double>) {
      value = expect(from, Wire::fixed64).get_double();
    } else if constexpr (NamedEnum<Value>) {
      const std::optional<Value> known = enum_named<Value>(bytes_in(from));
      value = known ? *known : throw Damage();
    } else if constexpr (OptionalField<Value>) {
      get(from, *(value = typename Value::value_type()));
    } else if constexpr (MapField<Value>) {
      get_entry(bytes_in(from), value);
    } else if constexpr (ListField<Value>) {
      add_weight(sizeof(typename Value::value_type));
      get(from, value.emplace_back());
    } else if constexpr (HasFields<Value>) {
      decode(bytes_in(from), value);
    } else {
      get_special(from, value);
    }
  }

  template <class Map>
  void get_entry(std::string_view bytes, Map& map) {
    add_weight(sizeof(typename Map::value_type) + kWeightOfNode);
    typename Map::key_type key{};
    typename Map::mapped_type value{};
    for_each_field(bytes, [&](protozero::pbf_reader& from) {
      const std::uint32_t number = from.tag();
      if (number == 1) get(from, key);
      if (number == 2) get(from, value);
      return number == 1 || number == 2;
    });
    map.insert_or_assign(key, std::move(value));
  }

  void get_special(protozero::pbf_reader& from, std::string& text);
  void get_special(protozero::pbf_reader& from, SharedStack& stack);
  void get_special(protozero::pbf_reader& from, SharedPlace& place);
  void get_special(protozero::pbf_reader& from, Frame& frame);
  void get_special(protozero::pbf_reader& from, Event& event);
  void get_special(protozero::pbf_reader& from, std::vector<Event>& events);

  std::vector<SharedStack> stacks_;
  std::vector<SharedPlace> places_;
  std::size_t weight_ = 0;
};

}  // namespace pintrace::recording
