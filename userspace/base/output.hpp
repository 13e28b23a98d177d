#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "base/user_path.hpp"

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

// A file that the user names, or standard output. A file is private, and locked against a second pintrace.
// Until begin(), an existing file is untouched, and a newly created one is removed again by the destructor.
class FileOutput final : public Output {
 public:
  // An empty path, or "-", is standard output.
  explicit FileOutput(std::string path);
  FileOutput(const FileOutput&) = delete;
  FileOutput& operator=(const FileOutput&) = delete;
  ~FileOutput() override;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return opened_.file ? opened_.file.get() : STDOUT_FILENO; }
  [[nodiscard]] bool is_standard_output() const;
  [[nodiscard]] bool wants_colour() const;
  // Whether this is the very file that is to be read; "-" is standard input.
  [[nodiscard]] bool overwrites(const std::string& input_path) const;

  // Keeps so many of the bytes that are there, and goes on after them.
  void begin(std::uint64_t kept = 0);
  void write(std::string_view bytes) override;
  void flush() override;

  // Throws unless drop_front() can work on this file.
  void prepare_to_drop();
  // Opens the same file again, to read it from its start.
  [[nodiscard]] Fd read_back() const;
  // Replaces the file with a copy that lacks its first bytes. At every moment, the path names a whole file.
  void drop_front(std::uint64_t bytes);

 private:
  [[nodiscard]] Error failure(const PathError& error) const;
  [[nodiscard]] bool is_named_file() const;
  [[nodiscard]] std::string copy_name() const { return "." + opened_.name + ".trimmed"; }
  [[nodiscard]] Fd create_copy() const;

  std::string path_;
  WritableFile opened_;
  bool provisional_ = false;
  std::string buffer_;
};

}  // namespace pintrace
