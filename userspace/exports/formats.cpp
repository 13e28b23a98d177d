#include "exports/formats.hpp"

#include "exports/perf_script_writer.hpp"
#include "output/json_writer.hpp"
#include "output/text_writer.hpp"

namespace pintrace {

std::unique_ptr<EventSink> make_writer(const FormatOptions& options, FileOutput& output) {
  switch (options.format) {
    case Format::json:
      return std::make_unique<JsonWriter>(output);
    case Format::perf_script:
      return std::make_unique<PerfScriptWriter>(output, options.sample_interval);
    case Format::text:
      break;
  }
  return std::make_unique<TextWriter>(output, Style(output.wants_colour()));
}

}  // namespace pintrace
