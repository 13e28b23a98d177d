#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace pintrace::recording {

// A file or a pipe that is read from front to back.
class Input {
 public:
  // "-" is standard input.
  explicit Input(const std::string& path);
  Input(Fd file, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // At least so many bytes, unless the input ends first. They are good until the next call.
  std::string_view peek(std::size_t count);
  // Only what peek() has shown.
  void skip(std::size_t count) {
    first_ += count;
    offset_ += count;
  }
  // Only in a file.
  void seek(std::uint64_t offset);

 private:
  std::string name_;
  Fd file_;
  std::string buffer_;
  std::size_t first_ = 0;
  std::size_t filled_ = 0;
  std::uint64_t offset_ = 0;
  bool ended_ = false;  // stays set even if the file grows, since the new bytes would seem to be damage
};

}  // namespace pintrace::recording
