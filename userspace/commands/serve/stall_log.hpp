#pragma once

#include <map>
#include <string>

#include "base/time.hpp"
#include "model/dump.hpp"

namespace pintrace {

struct DumpOptions {
  std::string folder;  // if empty, no dumps are saved
  std::size_t most = 100;
};

// Tells of stalls and lesser states on standard error, and keeps the worst and newest dumps in a folder.
class StallLog {
 public:
  // The least time between two dumps of a process. One that keeps stalling would push out all others' dumps.
  static constexpr std::chrono::minutes kQuietTime{1};

  // Throws if it cannot write to the folder.
  explicit StallLog(DumpOptions options);

  // Ignores a stall that is no worse than the same process's within the quiet time, unless it is a repeat,
  // whose line has moved. Throws if it cannot save.
  void add(const Dump& dump, Nanos now);

 private:
  struct Logged {
    Nanos time{};
    Verdict verdict = Verdict::healthy;
  };

  void save(const Dump& dump) const;

  DumpOptions options_;
  std::map<std::uint32_t, Logged> recent_;  // by pid
};

}  // namespace pintrace
