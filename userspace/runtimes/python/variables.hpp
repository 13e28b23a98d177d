#pragma once

#include "runtimes/python/python_frames.hpp"

namespace pintrace::python {

// A way from an object or a frame to another object, as in "self._pool.queue". With "a|b", the first that
// leads to something counts. An empty one leads to the object itself.
using Path = std::string_view;

// Follows paths. The result is 0 if one ends at None or at nothing. Like Objects, it throws ReadError.
class Variables {
 public:
  explicit Variables(Objects& objects) : objects_(objects) {}

  [[nodiscard]] Objects& objects() const { return objects_; }

  Address follow(Address object, Path path);
  // The path starts with the name of one of the frame's variables.
  Address follow(const Call& call, Path path);
  // The values of a frame's variables, as far as they are set.
  std::vector<Address> values_in(const Call& call);

 private:
  Address follow_one(Address object, std::string_view steps);
  const std::vector<std::string>& names_in(Address code);
  Address value_at(const Call& call, std::size_t index);

  Objects& objects_;
  std::unordered_map<Address, std::vector<std::string>> names_;  // by code
};

}  // namespace pintrace::python
