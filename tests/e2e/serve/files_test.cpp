// The rolling recording and the dumps, also on a disk that is full.
#include <fcntl.h>
#include <sys/inotify.h>

#include <fstream>

#include "server.hpp"

namespace {

namespace fs = std::filesystem;

constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;

std::size_t events_in(const std::string& recording) {
  return Trace(run({PINTRACE, "export", recording, "-f", "json"})).summary["events"];
}

std::vector<fs::path> files_in(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

TEST_F(Serving, GoesOnInTheRecordingOfTheRunsBefore) {
  Stalling target;
  const std::string recording = scratch / "pins.rec";
  for (const int pins : {2, 0, 1}) {
    Server server({"--record", recording, "-p", target.pid_text()});
    for (int count = 0; count < pins; ++count) target.pin();
    Child second({PINTRACE, "serve", "--listen", "0", "--record", recording, "-p", target.pid_text()});
    EXPECT_EQ(second.finish(), 3) << "the file is in use";
    server.stop();
  }
  Child failing({PINTRACE, "serve", "--listen", "0", "--record", recording, "--", scratch / "missing"});
  EXPECT_EQ(failing.finish(), 3);
  EXPECT_EQ(events_in(recording), 3);
  EXPECT_THAT(files_in(scratch / "."), testing::SizeIs(1));
  EXPECT_EQ(fs::status(recording).permissions(), kPrivate);
}

TEST_F(Serving, KeepsARecordingWithinItsSize) {
  Server server({"--record", scratch / "pins.rec", "--max-size", "16KiB", "--", SCENARIOS, "many", "4000"});
  ASSERT_EQ(server.finish(), 0);
  EXPECT_LE(fs::file_size(scratch / "pins.rec"), 16 * 1024);
  EXPECT_THAT(run({PINTRACE, "export", scratch / "pins.rec", "-f", "folded"}), HasSubstr("Counted"));
}

TEST_F(Serving, SavesAPrivateDumpWhenAProcessStalls) {
  Stalling target;
  Server server({"--dump-dir", scratch / "dumps", "-p", target.pid_text()},
                {"env", "SUDO_UID=4321", "SUDO_GID=4321"});
  target.hold();
  server.await_err("pintrace: saved ");
  auto files = files_in(scratch / "dumps");
  std::ranges::sort(files);
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files.back(), fs::path(files.front()).replace_extension(".rec"));
  const json dump = json::parse(read_file(files.front()));
  Child loader({PINTRACE, "dump", "--load", files.back(), "-f", "json"});
  EXPECT_EQ(loader.finish(), 1);
  EXPECT_EQ(loader.out(), read_file(files.front()));
  EXPECT_EQ(dump["pid"], target.pid());
  EXPECT_EQ(dump["verdict"], "starved");
  EXPECT_THAT(functions_of(dump["pins"][0]), Contains("hold_carrier"));
  EXPECT_EQ(run({"stat", "--format=%a %u", scratch / "dumps", files.front(), files.back()}),
            "700 4321\n600 4321\n600 4321\n");
  EXPECT_THAT(server.err(), HasSubstr("pid " + target.pid_text() + " (stalling) stalled, and is starved: "));
  EXPECT_EQ(server.value("stalls_total", "starved"), 1);
}

TEST_F(Tracing, AClosedPipeDoesNotHideADumpsVerdict) {
  Stalling target;
  target.hold();
  const Words piped{"bash", "-c", R"("$@" | true; exit "${PIPESTATUS[0]}")", "bash"};
  EXPECT_EQ(Child(piped + dump_command(target.pid_text(), {})).finish(), 1);
}

TEST_F(Serving, OutlivesAFullDiskAndThenRecordsAgain) {
  Stalling target;
  const std::string disk = scratch / "disk";
  fs::create_directory(disk);
  Server server(
      {"--record", disk + "/pins.rec", "--dump-dir", disk + "/dumps", "-p", target.pid_text()},
      {"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@")", disk});
  const std::string seen = "/proc/" + server.pid_text() + "/root" + disk;
  await([&] { return !fs::is_empty(seen + "/pins.rec"); });
  std::ofstream(seen + "/filler") << std::string(100'000, 'x');
  int pins = 0;
  await([&] {
    for (int count = 0; count < 50; ++count, ++pins) target.pin();
    return server.value("write_failures_total", "recording") > 0;
  });
  target.hold();
  await([&] { return server.value("write_failures_total", "dump") == 1; });
  server.await_err("No space left on device; choose another place with --dump-dir");
  target.free();
  await([&] { return server.value("events_total") == pins + 1; });
  EXPECT_THAT(files_in(seen + "/dumps"), testing::IsEmpty());
  EXPECT_THAT(lines_of(server.err()), Contains(testing::ContainsRegex("paused.*No space left")).Times(1));

  fs::remove(seen + "/filler");
  server.await_err("recording again");
  const auto resumed = std::chrono::steady_clock::now().time_since_epoch();
  target.pin();
  const pintrace::Fd kept(open(seen.c_str(), O_RDONLY | O_CLOEXEC));  // the disk goes with its last user
  server.stop();
  const std::string after = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(kept.get());
  Child reader({PINTRACE, "export", after + "/pins.rec", "-f", "json"});
  ASSERT_EQ(reader.finish(), 0);
  EXPECT_THAT(reader.err(), testing::AllOf(HasSubstr("another recording"), Not(HasSubstr("damaged"))));
  EXPECT_GT(Trace(reader.out()).summary["events"], 1);
  EXPECT_GT(Trace(reader.out()).events.back()["start_ns"], resumed.count());
}

// A tmpfs of 64 KiB, in a mount namespace of its own.
class SmallDisk {
 public:
  explicit SmallDisk(const std::string& folder)
      : owner_({"unshare", "--mount", "sh", "-c",
                R"(mkdir "$0" && mount -t tmpfs -o size=64k tmpfs "$0" && echo mounted && cat)", folder}),
        seen_("/proc/" + owner_.pid_text() + "/root" + folder) {
    owner_.await_out("mounted");
  }

  // What runs a command that sees the disk at its folder.
  [[nodiscard]] Words wrapper() const { return {"nsenter", "--mount", "--target", owner_.pid_text()}; }
  // The path by which the test reaches a file on it.
  std::string operator/(const std::string& name) const { return seen_ + "/" + name; }

 private:
  Child owner_;
  std::string seen_;
};

TEST_F(Serving, KeepsAnInterruptedRecordingThroughARestartOnAFullDisk) {
  constexpr std::size_t kPage = 4096;
  Stalling target;
  const SmallDisk disk(scratch / "disk");
  const Words options{"--record", scratch / "disk/pins.rec", "-p", target.pid_text()};
  std::ofstream(disk / "filler") << std::string(14 * kPage, 'x');
  std::size_t fitted = 0;
  for (int runs = 0; runs < 2; ++runs) {
    Server server(options, disk.wrapper());
    await([&] {
      for (int count = 0; count < 50; ++count) target.pin();
      return server.value("write_failures_total", "recording") > 0;
    });
    server.stop();
    const std::size_t before = std::exchange(fitted, events_in(disk / "pins.rec"));
    EXPECT_GE(fitted, std::max<std::size_t>(before, 1));
  }
  fs::remove(disk / "filler");
  Server restarted(options, disk.wrapper());
  target.pin();
  restarted.stop();
  EXPECT_EQ(events_in(disk / "pins.rec"), fitted + 1);
}

TEST_F(Serving, DoesNotFillTheDiskWithACopyThatCannotFit) {
  Stalling target;
  const SmallDisk disk(scratch / "disk");
  run({PINTRACE, "record", "-o", scratch / "one.rec", "-d", "1ms", "-p", target.pid_text()});
  std::string earlier;
  while (earlier.size() < 48'000) earlier += read_file(scratch / "one.rec");
  std::ofstream(disk / "pins.rec") << earlier;
  const pintrace::Fd writes(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  ASSERT_GE(inotify_add_watch(writes.get(), (disk / ".").c_str(), IN_MODIFY), 0);

  Server server({"--record", scratch / "disk/pins.rec", "--max-size", "40KiB", "-p", target.pid_text()},
                disk.wrapper());
  server.await_err("No space left on device");
  server.stop();
  EXPECT_TRUE(read_file(disk / "pins.rec") == earlier);
  std::string written(4096, '\0');
  ASSERT_GT(read(writes.get(), written.data(), written.size()), 0);
  EXPECT_THAT(written, testing::AllOf(HasSubstr("pins.rec"), Not(HasSubstr("trimmed"))));
}

TEST_F(Serving, RefusesFlagsAndPlacesThatCannotWork) {
  std::ofstream(scratch / "file") << "mine";
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--max-age", "1h"}, "add --record"},
      {{"--max-dumps", "5"}, "needs --dump-dir"},
      {{"--dump-dir", scratch / "dumps", "--max-dumps", "0"}, "1 or more"},
      {{"--dump-dir", scratch / "file"}, "Not a directory; choose another place with --dump-dir"},
      {{"--record", scratch / "no/folder"}, "No such file or directory"},
      {{"--record", scratch / "file"}, "is not a pintrace recording"},
      {{"--record", "/dev/null"}, "need a regular file"},
      {{"--record", "-"}, "give a path"}};
  for (const auto& [flags, message] : cases) {
    Child server(Words{PINTRACE, "serve", "--listen", "0"} + flags + Words{"--", "true"});
    EXPECT_GE(server.finish(), 2);
    EXPECT_THAT(lines_of(server.err()), ElementsAre(HasSubstr(message)));
  }
}

}  // namespace
