// Writes JSON straight into a string. Building a tree for each event would cost more than capturing it.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pintrace {

class JsonText {
 public:
  explicit JsonText(std::string& text) : text_(text) {}

  void value(std::string_view string);
  void value(std::chrono::nanoseconds time) { value(time.count()); }
  template <std::integral Number>
  void value(Number number) {
    if constexpr (std::same_as<Number, bool>) {
      raw(number ? "true" : "false");
    } else {
      std::array<char, 20> digits{};
      raw({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
    }
  }
  // Writes an object, whose fields `fill` adds.
  template <std::invocable Fill>
  void value(Fill fill) {
    raw("{");
    fill();
    text_ += '}';
  }
  // For text that is already JSON.
  void raw(std::string_view json) {
    separate();
    text_ += json;
  }
  // For one of our own words, which needs no escaping.
  void word(std::string_view name) {
    separate();
    text_ += '"';
    text_.append(name).push_back('"');
  }

  JsonText& key(std::string_view name) {
    word(name);
    text_ += ':';
    return *this;
  }
  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }
  // Leaves the field out if there is no value.
  template <class Value>
  void field(std::string_view name, const std::optional<Value>& content) {
    if (content) field(name, *content);
  }
  void field_unless_empty(std::string_view name, std::string_view string) {
    if (!string.empty()) field(name, string);
  }

  template <class Items, class Write>
  void array(const Items& items, Write write) {
    raw("[");
    for (const auto& item : items) write(item);
    text_ += ']';
  }

 private:
  void separate() {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') text_ += ',';
  }

  std::string& text_;
};

}  // namespace pintrace
