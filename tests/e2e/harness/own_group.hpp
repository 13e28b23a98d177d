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
    const std::string mount = lines_of(is_version_1_ ? version_1.out() : run(find + Words{"cgroup2"})).at(0);
    home_ = mount + path;
    // In version 2, a group that has processes cannot pass a controller on.
    if (path == "/" || (!is_version_1_ && !controller.empty())) path.clear();
    path += "/pintrace-test-" + std::to_string(getpid()) + suffix;
    folder = mount + path;
    std::filesystem::create_directory(folder);
  }
  TestGroup(const TestGroup&) = delete;
  TestGroup& operator=(const TestGroup&) = delete;
  ~TestGroup() { rmdir(folder.c_str()); }

  [[nodiscard]] Words running(const Words& command) const {
    return Words{"sh", "-c", R"(echo $$ >"$0/cgroup.procs" && exec "$@")", folder} + command;
  }
  void add(const std::string& pid) const { set("cgroup.procs", pid); }
  // Moves its processes to the group that the test started in. One that is exiting cannot be moved.
  void dissolve() const {
    await([&] {
      for (const std::string& pid : lines_of(read_file(folder + "/cgroup.procs")))
        std::ofstream(home_ + "/cgroup.procs") << pid;
      return rmdir(folder.c_str()) == 0 || errno != EBUSY;
    });
  }
  void outweigh_others() const { is_version_1_ ? set("cpu.shares", "102400") : set("cpu.weight", "10000"); }
  void limit_to_a_quarter() const {
    is_version_1_ ? set("cpu.cfs_quota_us", "25000") : set("cpu.max", "25000 100000");
  }
  // It returns once the processes are frozen. In version 1 they cannot be killed until they are thawed.
  void freeze() const {
    is_version_1_ ? set("freezer.state", "FROZEN") : set("cgroup.freeze", "1");
    await([&] {
      return testing::Value(read_file(folder + (is_version_1_ ? "/freezer.state" : "/cgroup.events")),
                            HasSubstr(is_version_1_ ? "FROZEN" : "frozen 1"));
    });
  }
  void thaw() const { is_version_1_ ? set("freezer.state", "THAWED") : set("cgroup.freeze", "0"); }

  void set(const std::string& file, const std::string& value) const {
    if (!(std::ofstream(folder + "/" + file) << value << std::flush))
      skip_test("this test needs to write " + file + " in a control group");
  }
  [[nodiscard]] bool is_version_1() const { return is_version_1_; }

  std::string path;
  std::string folder;

 private:
  std::string home_;
  bool is_version_1_ = false;
};

// While it lasts, a process and its new children get a CPU whenever they want one, whatever else the machine
// runs. If they want all of them, the test must run alone, for the sake of the others.
class CpuPriority {
 public:
  // For the test itself, and so for all that it starts.
  CpuPriority() : CpuPriority(std::to_string(getpid())) {}
  explicit CpuPriority(const Child& target) : CpuPriority(target.pid_text()) {}
  CpuPriority(const CpuPriority&) = delete;
  CpuPriority& operator=(const CpuPriority&) = delete;
  ~CpuPriority() { group_.dissolve(); }

 private:
  explicit CpuPriority(const std::string& pid) : group_("-priority-" + pid, "cpu") {
    group_.outweigh_others();
    group_.add(pid);
  }

  TestGroup group_;
};
