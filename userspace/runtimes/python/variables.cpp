#include "runtimes/python/variables.hpp"

#include <algorithm>

#include "bpf/runtimes/python_copy.h"

namespace pintrace::python {
namespace {

std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view first = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return first;
}

}  // namespace

Address Variables::follow_one(Address object, std::string_view steps) {
  while (object != 0 && !steps.empty()) object = objects_.attribute_of(object, take_until(steps, '.'));
  return object != 0 && objects_.type_name(object) != "NoneType" ? object : 0;
}

Address Variables::follow(Address object, Path path) {
  Address found = follow_one(object, take_until(path, '|'));
  while (found == 0 && !path.empty()) found = follow_one(object, take_until(path, '|'));
  return found;
}

Address Variables::follow(const Call& call, Path path) {
  Address found = 0;
  while (found == 0 && !path.empty()) {
    const std::vector<std::string>& names = names_in(call.code);
    std::string_view steps = take_until(path, '|');
    const auto name = std::ranges::find(names, take_until(steps, '.'));
    if (name != names.end())
      found = follow_one(value_at(call, static_cast<std::size_t>(name - names.begin())), steps);
  }
  return found;
}

std::vector<Address> Variables::values_in(const Call& call) {
  std::vector<Address> values(names_in(call.code).size());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = value_at(call, index);
  std::erase(values, 0);
  return values;
}

const std::vector<std::string>& Variables::names_in(Address code) {
  constexpr Address kNamesOfVariables = 96;
  constexpr std::size_t kMostVariables = 128, kMostCodes = 4096;
  if (const auto known = names_.find(code); known != names_.end()) return known->second;
  const Address tuple = objects_.memory().require(code + kNamesOfVariables);
  std::vector<std::string> names(
      std::min<std::size_t>(objects_.memory().require(tuple + PY_SIZE), kMostVariables));
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = objects_.text_of(objects_.item_of_tuple(tuple, index));
  if (names_.size() == kMostCodes) names_.clear();
  return names_[code] = std::move(names);
}

// A variable that an inner function uses is in a cell.
Address Variables::value_at(const Call& call, std::size_t index) {
  constexpr Address kValueOfCell = 16;
  const Memory& memory = objects_.memory();
  const Address value = python_untagged(
      memory.require(call.frame + objects_.python().layout.frame_locals + index * sizeof(Address)));
  return value != 0 && objects_.type_name(value) == "cell" ? memory.require(value + kValueOfCell) : value;
}

}  // namespace pintrace::python
