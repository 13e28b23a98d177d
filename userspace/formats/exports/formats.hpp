#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "base/output.hpp"
#include "base/time.hpp"
#include "model/sink.hpp"

namespace pintrace {

enum class Format { text, json, perf_script, folded, pprof, jfr, chrome_trace };
inline constexpr std::array<std::string_view, 7> kFormatNames{"text",  "json", "perf-script", "folded",
                                                              "pprof", "jfr",  "chrome-trace"};

struct FormatOptions {
  Format format = Format::text;
  std::optional<Nanos> sample_interval;
  // Text always has samples, and the formats that add up time have them unless told not to.
  bool samples = false;
  bool no_samples = false;
};

// Throws a usage error if a binary format would go to a terminal.
std::unique_ptr<EventSink> make_writer(const FormatOptions& options, FileOutput& output);

}  // namespace pintrace
