#pragma once

#include <map>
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
  // Of a type and its bases, each with its module, as in "asyncio.locks.Lock".
  std::vector<std::string> class_names(Address type);
  // Cython's generators and coroutines have the same names as Python's own, but no frame.
  [[nodiscard]] bool has_frame(Address generator) const;
  // As far as it is copied.
  [[nodiscard]] std::string text_of(Address string) const;
  // Of an int that has at most 60 bits, without its sign.
  [[nodiscard]] std::uint64_t number_of(Address object) const;
  // Nothing unless it is an int or a float.
  [[nodiscard]] std::optional<double> real_of(Address object) const;
  // These two throw ReadError if there are more than `most`.
  [[nodiscard]] std::vector<std::uint8_t> bytes_at(Address start, std::uint64_t size,
                                                   std::uint64_t most) const;
  [[nodiscard]] std::vector<std::uint8_t> bytes_of(Address bytes, std::uint64_t most) const {
    return bytes_at(bytes + PY_BYTES_DATA, memory_.require(bytes + PY_SIZE), most);
  }
  [[nodiscard]] Address item_of_tuple(Address tuple, std::size_t index) const;
  // Of a list, a deque, a set or a dict. Throws ReadError for anything else.
  std::uint64_t length_of(Address container);
  // Of a list or a set, or the keys of a dict. Throws ReadError for anything else, or for more than `most`.
  std::vector<Address> elements_of(Address container, std::size_t most);
  // The items of a queue.SimpleQueue, without the Nones at its end, by which workers are told to stop.
  std::uint64_t jobs_in_simple_queue(Address queue);

  [[nodiscard]] std::vector<Item> items_of(Address dict) const;
  // For a key that is a string.
  Address find_item(Address dict, std::string_view key) { return value_among(items_of(dict), key); }
  // From an instance's dict or its slots.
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
  // 0 if it has none of that name.
  Address offset_of_slot(Address type, std::string_view name);
  Address inline_value(Address keys, Address values, std::string_view name);
  Address value_among(const std::vector<Item>& items, std::string_view key);

  const Interpreter& python_;
  const Memory& memory_;
  std::unordered_map<Address, std::string> type_names_;
  using Numbers = std::unordered_map<Address, std::map<std::string, Address, std::less<>>>;
  Numbers slots_;          // offsets, by type
  Numbers value_indexes_;  // by the keys that a class's instances share
};

}  // namespace pintrace::python
