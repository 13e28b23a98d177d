#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace pintrace {

// Thrown when the reader of a pipe has exited, as `head` does. It is not an error.
class OutputClosed : public std::exception {};

// Where a writer's bytes go.
class Output {
 public:
  virtual ~Output() = default;
  virtual void write(std::string_view bytes) = 0;
  virtual void flush() = 0;
};

// A file, or standard output. Until begin(), an existing file is untouched, and a newly created one is
// removed again by the destructor.
class FileOutput final : public Output {
 public:
  // `caller_only` makes the file private to the user, and locks it against a second such writer.
  enum class Access : std::uint8_t { usual, caller_only };

  // An empty path, or "-", is standard output.
  explicit FileOutput(std::string path, Access access = Access::usual);
  FileOutput(const FileOutput&) = delete;
  FileOutput& operator=(const FileOutput&) = delete;
  ~FileOutput() override;

  [[nodiscard]] int fd() const { return file_ ? file_.get() : STDOUT_FILENO; }
  [[nodiscard]] bool is_standard_output() const { return !file_; }
  [[nodiscard]] bool wants_colour() const;
  // Whether this is the very file that is to be read; "-" is standard input.
  [[nodiscard]] bool overwrites(const std::string& input_path) const;

  void begin();
  void write(std::string_view bytes) override;
  void flush() override;

  // Throws unless drop_front() can work on this file.
  void prepare_to_drop();
  // Replaces the file with a copy that lacks its first bytes. At every moment, the path names a whole file.
  void drop_front(std::uint64_t bytes);

 private:
  [[nodiscard]] Error failure(int error) const;
  [[nodiscard]] bool is_regular_file() const;
  [[nodiscard]] Fd create_copy() const;

  std::string path_;
  Access access_;
  std::filesystem::path real_path_;
  std::filesystem::path copy_path_;
  Fd file_;
  bool provisional_ = false;
  std::string buffer_;
};

}  // namespace pintrace
