#pragma once

#include <set>

#include "analysis/events/coverage.hpp"
#include "analysis/events/sites.hpp"
#include "base/output.hpp"
#include "formats/text/style.hpp"
#include "model/sink.hpp"

namespace pintrace {

// The first few events of each site as they come, then only their count, and at the end the sites that did
// the most harm.
class TextWriter final : public EventSink {
 public:
  TextWriter(Output& output, Style style) : output_(output), style_(style) {}

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void flush() override { output_.flush(); }
  void finish(const Summary& summary) override;

 private:
  // What has been printed of one site.
  struct Shown {
    std::uint64_t events = 0, in_full = 0, ongoing = 0;
    std::chrono::nanoseconds longest{}, time{}, sampled{};
    std::optional<std::chrono::nanoseconds> counted_at;
  };

  void write_sample(const Event& sample, Shown& shown);
  void write_count(const Event& event, Shown& shown);
  void write_sites();

  Output& output_;
  Style style_;
  SiteTable sites_;
  std::map<std::size_t, Shown> shown_;  // by the sites' hashes
  std::set<std::uint64_t> shown_ongoing_;
};

// The counts in words. It says what was watched, so that finding nothing means something.
std::string describe_summary(const Summary& summary);

}  // namespace pintrace
