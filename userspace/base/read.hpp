#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "base/error.hpp"

namespace pintrace {

// It was read, and there is none: a null pointer, an empty list.
struct Absent {};
// It could not be read, so nothing is known of it.
struct Failed {};

// What Read::require() throws. Whoever catches it must say that something went unchecked.
class ReadError : public Error {
 public:
  ReadError() : Error("the process's memory could not be read; try again") {}
};

// The result of reading something from a traced process.
template <class T>
class [[nodiscard]] Read {
 public:
  Read(T value) : state_(std::move(value)) {}
  Read(Absent absent) : state_(absent) {}
  Read(Failed failed) : state_(failed) {}

  [[nodiscard]] bool is_absent() const { return std::holds_alternative<Absent>(state_); }
  [[nodiscard]] bool has_failed() const { return std::holds_alternative<Failed>(state_); }
  explicit operator bool() const { return std::holds_alternative<T>(state_); }

  const T& operator*() const& { return std::get<T>(state_); }
  T operator*() && { return std::get<T>(std::move(state_)); }
  const T* operator->() const { return &std::get<T>(state_); }
  bool operator==(const T& other) const { return *this && **this == other; }

  // For what must be there.
  [[nodiscard]] T require() && {
    if (!*this) throw ReadError();
    return *std::move(*this);
  }

  // For what need not be there. It throws only for a failure.
  [[nodiscard]] T or_if_absent(T none) && {
    return is_absent() ? std::move(none) : std::move(*this).require();
  }

  // This hides a failure, so `otherwise` must itself mean "unknown".
  [[nodiscard]] T value_or(T otherwise) && { return *this ? *std::move(*this) : std::move(otherwise); }

 private:
  std::variant<Failed, Absent, T> state_;
};

// Runs code that throws ReadError, and returns its result as a Read.
template <class Function>
auto try_read(Function function) -> Read<decltype(function())> {
  try {
    return function();
  } catch (const ReadError&) {
    return Failed();
  }
}

}  // namespace pintrace
