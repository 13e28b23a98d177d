#pragma once

#include <optional>

#include "base/output.hpp"
#include "formats/exports/pprof_profile.hpp"
#include "formats/exports/profile_time.hpp"
#include "model/sink.hpp"

namespace pintrace {

// One profile, written at the end.
class PprofWriter final : public EventSink {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{64} * 1024 * 1024;

  explicit PprofWriter(Output& output) : output_(output) {}

  void write(const Event& event) override;
  void flush() override {}
  void finish(const Summary& summary) override;

 private:
  Output& output_;
  ProfileTime time_;
  PprofProfile profile_{kMostBytes};
  std::optional<std::chrono::system_clock::time_point> start_;
};

}  // namespace pintrace
