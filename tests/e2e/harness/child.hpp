#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);
std::string read_file(const std::filesystem::path& path);
Words lines_of(const std::string& text);

// A folder that anyone may use, removed with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// A process whose input we hold and whose output goes to files. It is killed if it is still there at the end.
class Child {
 public:
  explicit Child(const Words& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string pid_text() const { return std::to_string(pid_); }
  [[nodiscard]] std::string out() const { return read_file(files_ / "out"); }
  [[nodiscard]] std::string err() const { return read_file(files_ / "err"); }

  // These throw if the process ends first.
  void await_out(const std::string& text) { await_text("out", text); }
  void await_err(const std::string& text) { await_text("err", text); }
  void send_line(const std::string& text = "") const;
  void signal(int number) const;
  // Sends SIGSTOP, and returns once every thread has stopped.
  void suspend() const;
  bool has_ended();
  // Closes its input, and returns its status as a shell would.
  int finish();

 private:
  void await_text(const std::string& file, const std::string& text);

  Scratch files_;
  pintrace::Fd input_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// Throws unless the command succeeds. Returns its output.
std::string run(const Words& command);
