// Writes any struct that lists its fields as JSON. See model/fields.hpp.
#pragma once

#include <functional>
#include <ranges>

#include "formats/json/event_json.hpp"
#include "formats/json/json_text.hpp"
#include "model/dump.hpp"

namespace pintrace {

class FieldJson {
 public:
  // `after_item` is called between the items of lists, so that a long text can be passed on in pieces.
  explicit FieldJson(
      JsonText& json, std::function<void()> after_item = [] {})
      : json_(json), after_item_(std::move(after_item)) {}

  // Into the object that is open.
  template <HasFields Message>
  void add_fields(const Message& message) {
    Message::fields(message, [&](FieldName name, const auto& value) {
      if (name.json != InJson::never) add(name, value);
    });
  }

  template <class Value>
  void add(FieldName name, const Value& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) add(name, *value);
      if (!value && name.json == InJson::or_null) json_.key(name.name).raw("null");
    } else if (name.json != InJson::unless_empty || !is_empty(value)) {
      json_.key(name.name);
      write(value);
    }
  }

  // These have shapes of their own.
  void add(FieldName name, const std::shared_ptr<const Stack>& stack);
  void add(FieldName name, const ResourceView& resource);
  void add(FieldName name, const std::vector<WaitGroup>& waits);
  void add(FieldName /*name*/, const std::vector<HeldMonitor>& monitors) {
    write_held_monitors(json_, monitors);
  }

  template <class Value>
  void write(const Value& value) {
    if constexpr (HasFields<Value>) {
      json_.value([&] { add_fields(value); });
    } else if constexpr (NamedEnum<Value>) {
      json_.word(name_of(value));
    } else if constexpr (std::ranges::range<Value> && !std::same_as<Value, std::string>) {
      json_.array(value, [&](const auto& item) {
        write(item);
        after_item_();
      });
    } else {
      json_.value(value);
    }
  }
  void write(const Frame& frame) { write_frame(json_, frame); }
  void write(const Event& event) { write_event(json_, event); }

 private:
  template <class Value>
  static bool is_empty(const Value& value) {
    if constexpr (std::ranges::range<Value>) return value.empty();
    if constexpr (std::integral<Value> || std::same_as<Value, std::chrono::nanoseconds>)
      return value == Value();
    return false;
  }

  JsonText& json_;
  std::function<void()> after_item_;
};

}  // namespace pintrace
