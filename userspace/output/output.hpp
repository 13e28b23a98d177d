#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace pintrace {

// The reader has gone, as `head` does. That is no error.
class OutputClosed : public std::exception {};

// Where a writer's bytes go.
class Output {
 public:
  virtual ~Output() = default;
  virtual void write(std::string_view bytes) = 0;
  virtual void flush() = 0;
};

// A file, or standard output. Until begin(), an existing file is untouched and a new one is provisional.
class FileOutput final : public Output {
 public:
  // An empty path, or "-", is standard output.
  explicit FileOutput(std::string path);
  FileOutput(const FileOutput&) = delete;
  FileOutput& operator=(const FileOutput&) = delete;
  ~FileOutput() override;

  [[nodiscard]] int fd() const { return file_ ? file_.get() : STDOUT_FILENO; }
  [[nodiscard]] bool is_standard_output() const { return !file_; }
  [[nodiscard]] bool wants_colour() const;

  void begin();
  void write(std::string_view bytes) override;
  void flush() override;

 private:
  [[nodiscard]] Error failure(int error) const;

  std::string path_;
  Fd file_;
  bool provisional_ = false;
  std::string buffer_;
};

}  // namespace pintrace
