#include "formats/exports/formats.hpp"

#include <fmt/core.h>

#include "formats/exports/chrome_trace_writer.hpp"
#include "formats/exports/folded_writer.hpp"
#include "formats/exports/jfr_writer.hpp"
#include "formats/exports/perf_script_writer.hpp"
#include "formats/exports/pprof_writer.hpp"
#include "formats/json/json_writer.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace {
namespace {

class WithoutSamples final : public Relay {
 public:
  explicit WithoutSamples(std::unique_ptr<EventSink> writer) : Relay(*writer), writer_(std::move(writer)) {}

  void write(const Event& event) override {
    if (!event.sample) Relay::write(event);
  }

 private:
  std::unique_ptr<EventSink> writer_;
};

std::unique_ptr<EventSink> writer_of(const FormatOptions& options, FileOutput& output) {
  switch (options.format) {
    case Format::json:
      return std::make_unique<JsonWriter>(output);
    case Format::perf_script:
      return std::make_unique<PerfScriptWriter>(output, options.sample_interval);
    case Format::folded:
      return std::make_unique<FoldedWriter>(output);
    case Format::pprof:
      return std::make_unique<PprofWriter>(output);
    case Format::jfr:
      return std::make_unique<JfrWriter>(output);
    case Format::chrome_trace:
      return std::make_unique<ChromeTraceWriter>(output);
    case Format::text:
      break;
  }
  return std::make_unique<TextWriter>(output, Style(output.wants_colour()));
}

}  // namespace

std::unique_ptr<EventSink> make_writer(const FormatOptions& options, FileOutput& output) {
  const bool binary = options.format == Format::pprof || options.format == Format::jfr;
  if (binary && isatty(output.fd()) == 1) {
    throw Error(fmt::format("{0} is a binary format, which would garble the terminal; add -o pins.{0}",
                            kFormatNames.at(static_cast<std::size_t>(options.format))),
                ExitStatus::usage);
  }
  std::unique_ptr<EventSink> writer = writer_of(options, output);
  const bool adds_up_time = options.format == Format::perf_script || options.format == Format::folded ||
                            options.format == Format::pprof;
  if (options.format == Format::text || options.samples || (adds_up_time && !options.no_samples))
    return writer;
  return std::make_unique<WithoutSamples>(std::move(writer));
}

}  // namespace pintrace
