#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/frames/stack_map.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace {

class Module;

// Names the recorded frames of programs that had no debug information.
class DebugFiles {
 public:
  // Throws a usage error for a file that has no names to give.
  explicit DebugFiles(const std::vector<std::string>& paths);
  DebugFiles(const DebugFiles&) = delete;
  DebugFiles& operator=(const DebugFiles&) = delete;
  ~DebugFiles();

  [[nodiscard]] bool is_empty() const { return files_.empty(); }
  void name_frames(Event& event);
  // Throws a usage error if a file is of another build than the frames that lack names.
  void check_use() const;

 private:
  struct File {
    std::string path;
    std::unique_ptr<Module> module;
    std::string build_id;
    bool was_used = false;
    bool was_unchecked = false;
  };
  // One recorded frame may turn out to be several that were inlined.
  struct Named {
    std::shared_ptr<const Stack> stack;
    std::vector<int> first_frame;  // for each recorded frame, and one more; negative if it was dropped
    std::vector<File*> files;      // for each recorded frame, or null
  };

  File* file_for(const Frame& frame, const Stack& stack);
  Named name(const Event& event);
  static int new_depth(const Named& named, int depth, std::uint64_t taken_at);

  std::vector<File> files_;
  Runtimes runtimes_;
  StackMap<Named> named_;
  std::set<std::string> unnamed_modules_;
};

}  // namespace pintrace
