#pragma once

#include <unistd.h>

#include <fstream>

#include "tracing.hpp"

// A control group of the test's own, below the one that it runs in. It is of version 2, unless version 1 has
// the controller. It must outlive its processes.
class TestGroup {
 public:
  explicit TestGroup(const std::string& suffix = "", const std::string& controller = "") {
    const Words find{"findmnt", "--noheadings", "--output", "target", "--types"};
    Child version_1(find + Words{"cgroup", "--options", controller});
    version_1.finish();
    is_version_1_ = !controller.empty() && !version_1.out().empty();
    for (const std::string& line : lines_of(read_file("/proc/self/cgroup"))) {
      if (testing::Value(line, testing::ContainsRegex(is_version_1_ ? "[:,]" + controller + "[:,]" : "^0::")))
        path = line.substr(line.find('/'));
    }
    // In version 2, a group that has processes cannot pass a controller on.
    if (path == "/" || (!is_version_1_ && !controller.empty())) path.clear();
    path += "/pintrace-test-" + std::to_string(getpid()) + suffix;
    folder = lines_of(is_version_1_ ? version_1.out() : run(find + Words{"cgroup2"})).at(0) + path;
    std::filesystem::create_directory(folder);
  }
  TestGroup(const TestGroup&) = delete;
  TestGroup& operator=(const TestGroup&) = delete;
  ~TestGroup() { rmdir(folder.c_str()); }

  [[nodiscard]] Words running(const Words& command) const {
    return Words{"sh", "-c", R"(echo $$ >"$0/cgroup.procs" && exec "$@")", folder} + command;
  }
  void add(const std::string& pid) const { set("cgroup.procs", pid); }
  void limit_to_a_quarter() const {
    is_version_1_ ? set("cpu.cfs_quota_us", "25000") : set("cpu.max", "25000 100000");
  }
  // In version 2. It returns once the processes are frozen.
  void freeze() const {
    set("cgroup.freeze", "1");
    await([&] { return read_file(folder + "/cgroup.events").find("frozen 1") != std::string::npos; });
  }

  std::string path;
  std::string folder;

 private:
  void set(const std::string& file, const std::string& value) const {
    if (!(std::ofstream(folder + "/" + file) << value << std::flush))
      skip_test("this test needs to write " + file + " in a control group");
  }

  bool is_version_1_ = false;
};
