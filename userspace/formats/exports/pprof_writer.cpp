#include "formats/exports/pprof_writer.hpp"

#include <algorithm>

#include "formats/text/text_writer.hpp"

namespace pintrace {

void PprofWriter::write(const Event& event) {
  start_ = std::min(start_.value_or(event.time), event.time);
  if (const auto time = time_.of(event)) profile_.add(event, *time);
}

void PprofWriter::finish(const Summary& summary) {
  const auto start = start_.value_or(std::chrono::system_clock::time_point());  // 0 reads as unknown
  output_.write(gzip(profile_.encode(start, summary.elapsed, describe_summary(summary))));
  output_.flush();
}

}  // namespace pintrace
