#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/output.hpp"
#include "base/time.hpp"
#include "formats/exports/profile_time.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/sink.hpp"

namespace pintrace {

// The text of `perf script`, in the subset that FlameGraph, inferno, speedscope, Firefox Profiler, Perfetto
// and FlameScope all read. An event is one sample at its end, with its duration as the period, or with an
// interval, a sample at each step through it.
class PerfScriptWriter final : public EventSink {
 public:
  PerfScriptWriter(Output& output, std::optional<Nanos> interval) : output_(output), interval_(interval) {}

  void write(const Event& event) override;
  void flush() override { output_.flush(); }
  void finish(const Summary& summary) override;

 private:
  struct Span {
    Nanos next;
    Nanos end;
    const std::string* thread;
    const std::string* frames;
  };

  void write_sample(const std::string& thread, Nanos time, Nanos period, const std::string& frames);

  Output& output_;
  std::optional<Nanos> interval_;
  ProfileTime time_;
  StackCache stacks_;
  Nanos latest_{};
  Nanos unwritten_{};  // of the samples' weights, less than an interval
  // With an interval, all events are kept until the trace ends, because a later one may have begun earlier.
  std::vector<Span> spans_;
  std::set<std::string> texts_;
};

}  // namespace pintrace
