// How a Java Flight Recorder file encodes values, and the types that ours declare.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace pintrace::jfr {

// The format fixes the first two.
enum class Type : std::uint8_t {
  metadata,
  constant_pools,
  // What events refer to by a key.
  thread,
  java_class,
  class_loader,
  method,
  symbol,
  frame_type,
  stack_trace,
  // Events.
  pinned,
  busy,
  monitor_enter,
  monitor_wait,
  sample,
  // What is written in place.
  boolean,
  int32,
  int64,
  string,
  stack_frame,
  // Annotations.
  label,
  category,
  content_type,
  timestamp,
  timespan,
  memory_address,
};

// Encodes values one after another, in the order in which the metadata declares their fields.
class Fields {
 public:
  // Seven bits to a byte, low bits first, except that a ninth byte has eight.
  template <std::integral Number>
  Fields& number(Number value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (int count = 0; rest >= 0x80 && count < 8; ++count, rest >>= 7U)
      bytes_ += static_cast<char>(rest | 0x80U);
    bytes_ += static_cast<char>(rest);
    return *this;
  }
  Fields& type(Type value) { return number(static_cast<std::uint8_t>(value)); }
  Fields& string(std::string_view utf8) {
    constexpr int kUtf8 = 3;
    return number(kUtf8).number(utf8.size()).raw(utf8);
  }
  Fields& raw(std::string_view encoded) {
    bytes_ += encoded;
    return *this;
  }
  // A record starts with its size, which counts itself.
  Fields& record(const Fields& content) {
    std::size_t width = 1;
    while ((content.size() + width) >> (7 * width) != 0) ++width;
    return number(content.size() + width).raw(content.bytes_);
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
};

}  // namespace pintrace::jfr
