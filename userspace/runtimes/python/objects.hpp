#pragma once

#include <string>
#include <unordered_map>

#include "runtimes/python/interpreter.hpp"

namespace pintrace::python {

// Reads Python's objects, from a capture or the live process. A result of 0 is something that is not there.
// Anything else that goes wrong throws ReadError.
class Objects {
 public:
  struct Item {
    Address key = 0, value = 0;
  };

  Objects(const Interpreter& python, const Memory& memory) : python_(python), memory_(memory) {}

  [[nodiscard]] const Interpreter& python() const { return python_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  [[nodiscard]] Address type_of(Address object) const { return memory_.require(object + PY_TYPE); }
  // As in "dict" or "_thread.lock". A class that is written in Python has no module in its name.
  const std::string& type_name(Address object) { return name_of_type(type_of(object)); }
  // The type or base type of that name.
  Address base_named(Address object, std::string_view name);
  // As far as it is copied.
  [[nodiscard]] std::string text_of(Address string) const;
  // Of an int that is not negative, and has at most 60 bits.
  [[nodiscard]] std::uint64_t number_of(Address object) const;

  [[nodiscard]] std::vector<Item> items_of(Address dict) const;
  // For a key that is a string.
  Address find_item(Address dict, std::string_view key) { return value_among(items_of(dict), key); }
  // Of an instance of a class that is written in Python.
  Address attribute_of(Address object, std::string_view name);
  [[nodiscard]] std::vector<Address> members_of(Address set, std::size_t most) const;

  // The dict sys.modules.
  [[nodiscard]] Address modules() const {
    return memory_.require(python_.layout.interpreter + python_.offsets.modules);
  }
  // Of a module's object.
  Address variable_of(Address module, std::string_view name);

 private:
  const std::string& name_of_type(Address type);
  // With `values`, those are in an array of their own.
  [[nodiscard]] std::vector<Item> items_in(Address keys, Address values) const;
  Address value_among(const std::vector<Item>& items, std::string_view key);

  const Interpreter& python_;
  const Memory& memory_;
  std::unordered_map<Address, std::string> type_names_;
};

}  // namespace pintrace::python
