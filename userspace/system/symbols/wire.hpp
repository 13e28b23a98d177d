// Values as bytes, between two processes that run the same program.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace pintrace::wire {

template <class Value>
void put(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Past the end, there are zeros.
template <class Value>
Value take(std::string_view& bytes) {
  Value value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

// For a string or a vector.
template <class List>
void put_list(std::string& bytes, const List& list) {
  put(bytes, list.size());
  for (const auto& value : list) put(bytes, value);
}

template <class List>
List take_list(std::string_view& bytes) {
  const auto count = take<std::size_t>(bytes);
  List list;
  list.resize(std::min(count, bytes.size()));
  for (auto& value : list) value = take<typename List::value_type>(bytes);
  return list;
}

}  // namespace pintrace::wire
