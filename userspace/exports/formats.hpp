#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "base/time.hpp"
#include "model/sink.hpp"
#include "output/output.hpp"

namespace pintrace {

enum class Format { text, json, perf_script };
inline constexpr std::array<std::string_view, 3> kFormatNames{"text", "json", "perf-script"};

struct FormatOptions {
  Format format = Format::text;
  std::optional<Nanos> sample_interval;
};

std::unique_ptr<EventSink> make_writer(const FormatOptions& options, FileOutput& output);

}  // namespace pintrace
