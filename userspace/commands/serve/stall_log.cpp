#include "commands/serve/stall_log.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/output.hpp"
#include "base/time_of_day.hpp"
#include "base/user_path.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/recording/dump_file.hpp"

namespace pintrace {
namespace {

// Such as stall-20260105T100000.123456Z-4242.json, which sorts by time.
std::string file_name(const Diagnosis& diagnosis) {
  std::string time = utc_timestamp(diagnosis.time);
  std::erase_if(time, [](char character) { return character == '-' || character == ':'; });
  return fmt::format("stall-{}-{}.json", time, diagnosis.pid);
}

// The recording of a dump's evidence is beside it, and goes when it does.
std::string evidence_name(const std::string& dump_name) {
  return std::filesystem::path(dump_name).replace_extension(".rec");
}

bool is_dump(const std::string& name) {
  return fnmatch("stall-????????T??????.??????Z-[0-9]*.json", name.c_str(), 0) == 0;
}

Error failure(const std::string& folder, const PathError& error) {
  return Error(
      fmt::format("cannot save dumps in {}: {}; choose another place with --dump-dir", folder, error.what()));
}

// A dump can be huge, but its verdict is among the first fields. No name can pose as the field, since quotes
// in a JSON string are escaped. A file that was cut before that is worth nothing; one that cannot be read may
// be worth most.
Verdict verdict_in(const UserFolder& folder, const std::string& name) try {
  constexpr std::size_t kFirstFields = 4096;
  const std::string start = read_start(folder.open_to_read(name), kFirstFields);
  const std::string_view field =
      std::string_view(start).substr(std::min(start.find(R"("verdict":")"), start.size()));
  const auto* known = std::ranges::find_if(kVerdictNames, [&](std::string_view verdict) {
    return field.starts_with(fmt::format(R"("verdict":"{}")", verdict));
  });
  return known != kVerdictNames.end() ? static_cast<Verdict>(known - kVerdictNames.begin())
                                      : Verdict::healthy;
} catch (const PathError&) {
  return Verdict::deadlocked;
}

// It has a hidden name until it is complete, so that a log shipper never picks up half of it.
class NewFile final : public Output {
 public:
  NewFile(const UserFolder& folder, std::string name)
      : folder_(folder), name_(std::move(name)), file_(folder.create("." + name_)) {}
  ~NewFile() override { folder_.remove("." + name_); }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0) throw PathError(errno);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }
  void flush() override {}
  // A hang often ends in a reset of the machine, so the dump goes to the disk at once.
  void keep() {
    if (fdatasync(file_.get()) != 0) throw PathError(errno);
    folder_.rename("." + name_, name_);
  }

 private:
  const UserFolder& folder_;
  std::string name_;
  Fd file_;
};

// The files that must go if the folder is to have `most` dumps, the new one included: the mildest, and of
// those the oldest. Dumps of earlier runs count too. The new one is the newest even if the clock was set
// back.
std::vector<std::string> surplus(const UserFolder& folder, const Diagnosis& added, std::size_t most) {
  std::vector<std::string> names = folder.names();
  std::erase_if(names, [&](const std::string& name) { return !is_dump(name) || name == file_name(added); });
  if (names.size() < most) return {};
  std::vector<std::tuple<Verdict, bool, std::string>> dumps{{added.verdict, true, file_name(added)}};
  for (const std::string& name : names) dumps.emplace_back(verdict_in(folder, name), false, name);
  std::ranges::sort(dumps);
  names.resize(dumps.size() - most);
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = std::get<std::string>(dumps[index]);
  return names;
}

}  // namespace

StallLog::StallLog(DumpOptions options) : options_(std::move(options)) {
  try {
    if (!options_.folder.empty()) const UserFolder trial(options_.folder);
  } catch (const PathError& error) {
    throw failure(options_.folder, error);
  }
}

void StallLog::save(const Dump& dump) const try {
  const UserFolder folder(options_.folder);  // it may have been removed since the start
  const std::string name = file_name(dump.diagnosis);
  const std::vector<std::string> unwanted = surplus(folder, dump.diagnosis, options_.most);
  if (std::ranges::count(unwanted, name) != 0) {
    return notice(
        fmt::format("its dump is not saved, since {} is full of worse ones; remove those that you have "
                    "dealt with, or raise --max-dumps",
                    options_.folder));
  }
  // First, so that whoever sees the dump finds it.
  if (dump.evidence) {
    NewFile evidence(folder, evidence_name(name));
    write_dump_recording(evidence, dump);
    evidence.keep();
  }
  NewFile file(folder, name);
  write_dump_json(file, dump);
  file.keep();
  for (const std::string& old : unwanted) {
    folder.remove(evidence_name(old));
    if (!folder.remove(old)) throw PathError(errno);
  }
  notice("saved " + (std::filesystem::path(options_.folder) / name).string());
} catch (const PathError& error) {
  throw failure(options_.folder, error);
}

void StallLog::add(const Dump& dump, Nanos now) {
  const Diagnosis& diagnosis = dump.diagnosis;
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second.time >= kQuietTime; });
  if (const auto last = recent_.find(diagnosis.pid);
      last != recent_.end() && last->second.verdict >= diagnosis.verdict && !diagnosis.is_repeat)
    return;
  recent_[diagnosis.pid] = {now, diagnosis.verdict};
  notice(fmt::format("pid {} ({}){}{} {}: {}", diagnosis.pid, diagnosis.process_name,
                     is_problem(diagnosis.verdict)           ? " stalled, and "
                     : diagnosis.verdict == Verdict::unknown ? ": "
                                                             : " ",
                     diagnosis.verdict == Verdict::unknown ? "its state is" : "is",
                     name_of(diagnosis.verdict), diagnosis.sentence));
  if (!options_.folder.empty()) save(dump);
}

}  // namespace pintrace
