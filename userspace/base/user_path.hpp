// The one way to reach a path that the user names. All of it happens with the caller's rights, on any thread.
// In a folder that others may write to, it does not follow their links, and does not write to their files.
#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace pintrace {

// Its text is only the cause, such as "Permission denied". Catch it to add the path and the next step.
class PathError : public Error {
 public:
  explicit PathError(int number);
  explicit PathError(const std::string& cause) : Error(cause) {}
  // The errno, or 0 if the refusal is ours.
  [[nodiscard]] int number() const noexcept { return number_; }

 private:
  int number_ = 0;
};

// A folder that stays the same one, whatever happens to its path. Each member throws PathError.
class UserFolder {
 public:
  // Opens a folder to write in. If it is not there, it is made, private.
  explicit UserFolder(const std::string& path);
  explicit UserFolder(Fd folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<std::string> names() const;
  // Neither follows a link nor waits for a pipe's writer.
  [[nodiscard]] Fd open_to_read(const std::string& name) const;
  // Makes a private file to write to, where nothing has that name.
  [[nodiscard]] Fd create(const std::string& name) const;
  void rename(const std::string& from, const std::string& to) const;
  // Returns false, with errno, if the name is still there.
  bool remove(const std::string& name) const noexcept;

 private:
  Fd folder_;
};

// `flags` are added to O_RDONLY. Throws PathError.
Fd open_user_file(const std::string& path, int flags = 0);

// The first `most` bytes, or all if there are fewer. Throws PathError.
std::string read_start(const Fd& file, std::size_t most);

struct WritableFile {
  Fd file;
  bool is_new = false;
  // Where it is, after any links. The name is empty for a descriptor, such as /dev/stdout.
  UserFolder folder{Fd()};
  std::string name;
};

// A new file is private, and one that is there is not changed. Throws PathError.
WritableFile open_user_file_to_write(const std::string& path);

}  // namespace pintrace
