// What other people's programs make of our files. Each throws if its reader fails or complains.
#pragma once

#include <map>

#include "harness/java.hpp"

// Skips without the readers, except in CI, where that is a failure.
class Readers : public Jvms {
 protected:
  void SetUp() override;
  // `jfr` insists on its own extension.
  [[nodiscard]] std::string file(const std::string& format) const { return scratch / ("pins." + format); }
};

// By stack, with the outermost frame first.
using Weights = std::map<Words, std::int64_t>;

// The microseconds in the boxes of each name, in the SVG, once that has passed as XML.
std::map<std::string, std::int64_t> read_with_flamegraph(const std::string& file);

// `value` is "time", in nanoseconds, or "events".
Weights read_with_pprof(const std::string& file, const std::string& value);

// The "type" and "values" of each event.
json read_with_jfr(int version, const std::string& file);
std::int64_t nanoseconds_of(const json& jfr_duration);
// The counts in `jfr view pinned-threads`, by method.
std::map<std::string, std::int64_t> view_pinned_threads(int version, const std::string& file);

// See speedscope.js.
json read_with_speedscope(const Words& files);
