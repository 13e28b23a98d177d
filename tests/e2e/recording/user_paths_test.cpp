// Every path that a user names is opened with that user's rights, and what pintrace makes is private.
#include <sys/stat.h>

#include <fstream>

#include "harness/tracing.hpp"

namespace {

namespace fs = std::filesystem;

// Two users and a group that own nothing else.
const std::string kCaller = "61011", kStranger = "61012", kTeam = "61013";
const Words kSudo{"env", "SUDO_UID=" + kCaller, "SUDO_GID=" + kCaller};

std::string mode_and_owner(const std::string& path) {
  return lines_of(run({"stat", "--format=%a %u", path})).at(0);
}

class UserPaths : public Tracing {
 protected:
  void SetUp() override {
    Tracing::SetUp();
    run({"objcopy", "--strip-debug", PINTRACE, pintrace});
    fs::copy(SCENARIOS, scratch / "scenarios");
    target.emplace(Words{scratch / "scenarios", "stuck"});
    target->await_out("pinned");
    run({pintrace, "record", "-o", recording, "-d", "1ms", "-p", target->pid_text()});
    fs::permissions(recording, fs::perms::others_read, fs::perm_options::add);
  }

  std::string file(const std::string& name, const std::string& owner, const std::string& mode) const {
    std::ofstream(scratch / name) << "precious";
    run({"sh", "-c", R"(chown "$1" "$0" && chmod "$2" "$0")", scratch / name, owner, mode});
    return scratch / name;
  }
  std::string folder(const std::string& name, const std::string& owner, const std::string& mode) const {
    run({"sh", "-c", R"(mkdir "$0" && chown "$1" "$0" && chmod "$2" "$0")", scratch / name, owner, mode});
    return scratch / name;
  }
  std::string link(const std::string& name, const std::string& owner, const std::string& to) const {
    fs::create_symlink(to, scratch / name);
    run({"chown", "--no-dereference", owner, scratch / name});
    return scratch / name;
  }

  // Every command line that writes to a file.
  [[nodiscard]] std::vector<Words> writers(const std::string& path) const {
    const std::string pid = target->pid_text();
    return {{"-o", path, "-d", "1ms", "-p", pid},
            {"record", "-o", path, "-d", "1ms", "-p", pid},
            {"record", "-o", path, "--max-size", "1MiB", "-d", "1ms", "-p", pid},
            {"serve", "--listen", "0", "--record", path, "-d", "1ms", "-p", pid},
            {"dump", "-o", path, "-p", pid},
            {"dump", "--save", path, "-p", pid},
            {"check", "--junit", path, "-d", "1ms", "-p", pid},
            {"export", recording, "-o", path},
            {"report", recording, "-o", path}};
  }
  [[nodiscard]] Words saving_dumps_in(const std::string& path) const {
    return {"serve", "--listen", "0", "--dump-dir", path, "-d", "1ms", "-p", target->pid_text()};
  }
  // Every command line that reads a file.
  [[nodiscard]] std::vector<Words> readers(const std::string& path) const {
    return {{"export", path},
            {"report", path},
            {"dump", "--load", path},
            {"report", recording, "--baseline", path},
            {"report", recording, "--debug-file", path},
            {"export", recording, "--debug-file", path},
            {"check", "--allow", path, "--", "true"}};
  }
  // The ways in which an ordinary user gets a pintrace with more rights.
  [[nodiscard]] std::vector<Words> elevations() const {
    const std::string capable = scratch / "capable";
    fs::copy(pintrace, capable);
    run({"setcap", "cap_sys_admin,cap_sys_ptrace,cap_dac_read_search,cap_dac_override=ep", capable});
    return {kSudo + Words{pintrace},
            {"setpriv", "--reuid", kCaller, "--regid", kCaller, "--clear-groups", capable}};
  }

  static void expect_to_fail(const Words& command, const std::string& cause) {
    Child child(command);
    EXPECT_THAT(child.finish(), testing::AnyOf(2, 3)) << testing::PrintToString(command);
    EXPECT_THAT(lines_of(child.err()), ElementsAre(HasSubstr(cause))) << testing::PrintToString(command);
  }

  const std::string pintrace = scratch / "pintrace";
  const std::string recording = scratch / "app.rec";
  std::optional<Child> target;
};

TEST_F(UserPaths, SudoAndSetcapWriteOnlyWhereTheCallerMay) {
  const std::string roots = file("roots", "0:0", "660");
  const std::string closed = folder("closed", "0:0", "775");
  const Words paths{roots, link("to-file", kCaller, roots), closed + "/new",
                    link("to-folder", kCaller, closed) + "/new",
                    link("to-nothing", kCaller, closed + "/new")};
  for (const Words& elevated : elevations()) {
    for (const std::string& path : paths) {
      for (const Words& writer : writers(path)) expect_to_fail(elevated + writer, "Permission denied");
    }
    for (const std::string& path : {closed, closed + "/new", scratch / "to-folder"})
      expect_to_fail(elevated + saving_dumps_in(path), "Permission denied");
  }
  EXPECT_EQ(read_file(roots), "precious");
  EXPECT_EQ(mode_and_owner(roots), "660 0");
  EXPECT_TRUE(fs::is_empty(closed));
}

TEST_F(UserPaths, SudoAndSetcapReadOnlyWhatTheCallerMay) {
  const std::string roots = file("roots", "0:0", "640");
  const std::string hidden = folder("closed", "0:0", "750") + "/app.rec";
  fs::copy(recording, hidden);
  const Words paths{roots, link("to-file", kCaller, roots), hidden};
  for (const Words& elevated : elevations()) {
    for (const std::string& path : paths) {
      for (const Words& reader : readers(path)) expect_to_fail(elevated + reader, "Permission denied");
    }
    EXPECT_THAT(run(elevated + Words{"export", recording}), HasSubstr("stuck_here"));
  }
  expect_to_fail(kSudo + Words{pintrace, "report", roots}, "as the user who called sudo");
}

TEST_F(UserPaths, ABuildCannotRedirectItsJUnitReport) {
  const std::string roots = file("roots", "0", "600");
  Child check(kSudo + Words{pintrace, "check", "--junit", scratch / "junit.xml", "--", "ln", "-sf", roots,
                            scratch / "junit.xml"});
  EXPECT_EQ(check.finish(), 3);
  EXPECT_THAT(check.err(), HasSubstr("junit.xml: Permission denied"));
  EXPECT_EQ(read_file(roots), "precious");
}

TEST_F(UserPaths, UnderSudoTheCallersGroupsCountAndNothingChangesItsOwner) {
  std::ofstream(scratch / "passwd") << "caller:x:" << kCaller << ":" << kCaller << "::/:/bin/sh\n";
  std::ofstream(scratch / "group") << "team:x:" << kTeam << ":caller\n";
  const Words record =
      Words{"unshare",
            "--mount",
            "sh",
            "-c",
            R"(mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/group" /etc/group && exec "$@")",
            scratch / "."} +
      kSudo + Words{pintrace, "record", "-d", "1ms", "-p", target->pid_text(), "-o"};
  const std::string teams = folder("team", "0:" + kTeam, "770");
  run(record + Words{teams + "/new"});
  EXPECT_EQ(mode_and_owner(teams + "/new"), "600 " + kCaller);
  const std::string colleagues = file("team/old", kStranger + ":" + kTeam, "660");
  run(record + Words{colleagues});
  EXPECT_THAT(run({pintrace, "export", colleagues}), HasSubstr("stuck_here"));
  expect_to_fail(record + Words{colleagues, "--max-age", "1h"}, "belongs to user " + kStranger);
  EXPECT_EQ(mode_and_owner(colleagues), "660 " + kStranger);
  EXPECT_EQ(std::distance(fs::directory_iterator(teams), {}), 2);
}

TEST_F(UserPaths, ARollingRecordingKeepsItsOwnerWhenRootDropsItsFront) {
  const std::string path = folder("home", kStranger, "755") + "/app.rec";
  std::string bytes;
  while (bytes.size() < 20'000) bytes += read_file(recording);
  std::ofstream(path) << bytes;
  run({"chown", kStranger, path});
  run({pintrace, "record", "-o", path, "--max-size", "16KiB", "-d", "1ms", "-p", target->pid_text()});
  EXPECT_LE(fs::file_size(path), 16'384);
  EXPECT_EQ(mode_and_owner(path), "600 " + kStranger);
}

TEST_F(UserPaths, RootRefusesWhatAnotherUserMayHavePlanted) {
  const std::string closed = folder("closed", "0", "700");
  const std::string roots = file("closed/roots", "0", "600");
  // The kernel's own protection, where it is switched on, does not cover these folders.
  folder("open", "0", "777");
  folder("team", "0:" + kTeam, "770");
  folder("home", kStranger, "755");
  fs::create_hard_link(roots, scratch / "open/hard");
  run({"sh", "-c", R"(mkfifo "$0" && chown "$1" "$0")", scratch / "open/pipe", kStranger});
  const Words paths{link("sticky", kStranger, roots),
                    link("open/link", kStranger, roots),
                    link("team/link", kStranger, roots),
                    link("home/link", kStranger, roots),
                    link("open/folder", kStranger, closed) + "/new",
                    link("closed/own", "0", scratch / "open/link"),
                    file("open/theirs", kStranger, "666"),
                    scratch / "open/hard",
                    scratch / "open/pipe"};
  const std::string cause = "in a folder that others can write to";
  for (const std::string& path : paths) {
    for (const Words& writer : writers(path)) expect_to_fail(Words{pintrace} + writer, cause);
  }
  const std::string theirs = folder("dumps", kStranger, "777");
  for (const std::string& path : {theirs, theirs + "/", scratch / "open/folder"})
    expect_to_fail(Words{pintrace} + saving_dumps_in(path), cause);
  for (const Words& reader : readers(scratch / "open/link")) expect_to_fail(Words{pintrace} + reader, cause);
  expect_to_fail(kSudo + Words{pintrace, "export", recording, "-o", scratch / "open/theirs"}, cause);
  EXPECT_EQ(read_file(roots), "precious");
  EXPECT_EQ(read_file(scratch / "open/theirs"), "precious");
  EXPECT_FALSE(fs::exists(closed + "/new"));
}

TEST_F(UserPaths, OwnLinksAreFollowedAndALoopIsAnError) {
  folder("real", kCaller, "700");
  link("folder", kCaller, "real/");
  run(kSudo + Words{pintrace, "export", link("in", kCaller, recording), "-o",
                    link("out", kCaller, "folder/../real/new")});
  EXPECT_THAT(read_file(scratch / "real/new"), HasSubstr("stuck_here"));
  expect_to_fail({pintrace, "export", link("loop", "0", "loop")}, "Too many levels of symbolic links");
  expect_to_fail({pintrace, "export", recording + "/"}, "Not a directory");
}

TEST_F(UserPaths, WhateverItWritesIsPrivateAndTheCallers) {
  const std::string path = scratch / "made";
  const Words permissive{"sh", "-c", R"(umask 0 && exec "$@")", "sh"};
  for (const Words& writer : writers(path)) {
    Child child(permissive + kSudo + Words{pintrace} + writer);
    EXPECT_THAT(child.finish(), testing::AnyOf(0, 1)) << child.err();
    EXPECT_EQ(mode_and_owner(path), "600 " + kCaller) << writer.front();
    EXPECT_GT(fs::file_size(path), 0);
    fs::remove(path);
  }
  run(kSudo + Words{pintrace, "report", recording, "-o", file("old", kCaller, "644")});
  EXPECT_EQ(mode_and_owner(scratch / "old"), "600 " + kCaller);
}

// Here the pipes and the redirected files are root's, as they are in `sudo sh -c`.
TEST_F(UserPaths, DescriptorsDevicesAndPipesWorkUnderSudo) {
  const auto shell = [&](const std::string& script) {
    return run(kSudo + Words{"bash", "-c", "set -e -o pipefail; cd \"$2\"; " + script, pintrace,
                             target->pid_text(), scratch / "."});
  };
  const auto has_the_pin = HasSubstr("stuck_here");
  EXPECT_THAT(
      shell(R"("$0" record -d 1ms -p "$1" -o /dev/stdout | "$0" export /dev/stdin -o /dev/fd/1 | cat)"),
      has_the_pin);
  EXPECT_THAT(shell(R"("$0" report <(cat app.rec) -o /dev/stderr 2>&1)"), has_the_pin);
  EXPECT_THAT(shell(R"("$0" report /dev/stdin --since $(date -d '-1 min' +%T) <app.rec)"), has_the_pin);
  EXPECT_THAT(shell(R"("$0" check --allow <(echo stuck_here) -d 1ms -p "$1")"), HasSubstr("Check passed"));
  EXPECT_THAT(shell(R"(mkfifo -m 666 pipe; "$0" -d 1ms -p "$1" -o pipe & cat pipe; wait $!)"), has_the_pin);
  EXPECT_EQ(shell(R"("$0" record -d 1ms -p "$1" -o /dev/null; stat --format=%a /dev/null)"), "666\n");
  EXPECT_THAT(shell(R"(echo first >log; "$0" export app.rec -o /dev/stdout >>log; cat log)"),
              testing::AllOf(testing::StartsWith("first\n"), has_the_pin));
}

}  // namespace
