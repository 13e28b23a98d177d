#include "commands/serve/stall_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "base/caller.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "base/time_of_day.hpp"
#include "formats/json/dump_json.hpp"

namespace pintrace {
namespace {

namespace fs = std::filesystem;

// Such as stall-20260105T100000.123456Z-4242.json, which sorts by time.
std::string file_name(const Diagnosis& diagnosis) {
  std::string time = utc_timestamp(diagnosis.time);
  std::erase_if(time, [](char character) { return character == '-' || character == ':'; });
  return fmt::format("stall-{}-{}.json", time, diagnosis.pid);
}

bool is_dump(const fs::path& path) {
  return fnmatch("stall-????????T??????.??????Z-[0-9]*.json", path.filename().c_str(), 0) == 0;
}

Error failure(const fs::path& folder, int error) {
  return Error(fmt::format("cannot save dumps in {}: {}; choose another place with --dump-dir",
                           folder.string(), std::generic_category().message(error)));
}

// A new file that only the caller of sudo can read. Unlike FileOutput, it never opens one that is there.
class NewFile final : public Output {
 public:
  explicit NewFile(const fs::path& path)
      : path_(path), file_(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR)) {
    if (!file_) fail(errno);
    if (const auto caller = sudo_caller()) std::ignore = fchown(file_.get(), caller->uid, caller->gid);
  }
  ~NewFile() override { unlink(path_.c_str()); }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0) fail(errno);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }
  void flush() override {}
  void keep_as(const fs::path& path) { fs::rename(path_, path); }

 private:
  [[noreturn]] void fail(int error) const { throw failure(path_.parent_path(), error); }

  fs::path path_;
  Fd file_;
};

}  // namespace

StallLog::StallLog(DumpOptions options) : options_(std::move(options)) {
  if (options_.folder.empty()) return;
  make_folder();
  if (access((options_.folder + "/").c_str(), W_OK | X_OK) != 0) throw failure(options_.folder, errno);
}

void StallLog::make_folder() const {
  if (mkdir(options_.folder.c_str(), S_IRWXU) != 0) {
    if (errno != EEXIST) throw failure(options_.folder, errno);
  } else if (const auto caller = sudo_caller()) {
    const Fd folder(open(options_.folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW));
    std::ignore = fchown(folder.get(), caller->uid, caller->gid);
  }
}

// The file has a hidden name until it is complete, so that a log shipper never picks up half of it.
fs::path StallLog::save(const Dump& dump) const {
  make_folder();  // it may have been removed since the start
  const std::string name = file_name(dump.diagnosis);
  const fs::path folder = options_.folder;
  NewFile file(folder / ("." + name));
  write_dump_json(file, dump);
  file.keep_as(folder / name);
  return folder / name;
}

// Dumps of earlier runs count too. `except` is the newest, which does not sort last if the clock was set
// back.
void StallLog::remove_oldest(const fs::path& except) const {
  std::vector<fs::path> others;
  for (const fs::path& path : fs::directory_iterator(options_.folder)) {
    if (is_dump(path) && path.filename() != except.filename()) others.push_back(path);
  }
  std::ranges::sort(others, std::greater<>());
  for (; others.size() >= options_.most; others.pop_back()) fs::remove(others.back());
}

void StallLog::add(const Dump& dump, Nanos now) {
  const Diagnosis& diagnosis = dump.diagnosis;
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second.time >= kQuietTime; });
  if (const auto last = recent_.find(diagnosis.pid);
      last != recent_.end() && last->second.verdict >= diagnosis.verdict && !diagnosis.is_repeat)
    return;
  recent_[diagnosis.pid] = {now, diagnosis.verdict};
  notice(fmt::format("pid {} ({}){}{} {}: {}", diagnosis.pid, diagnosis.process_name,
                     is_problem(diagnosis.state())           ? " stalled, and "
                     : diagnosis.verdict == Verdict::unknown ? ": "
                                                             : " ",
                     diagnosis.verdict == Verdict::unknown ? "its state is" : "is",
                     name_of(diagnosis.verdict), diagnosis.sentence));
  if (options_.folder.empty()) return;
  const fs::path saved = save(dump);
  remove_oldest(saved);
  notice("saved " + saved.string());
}

}  // namespace pintrace
