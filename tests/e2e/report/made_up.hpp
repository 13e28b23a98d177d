// Recordings of events that never happened, so that the right report is known.
#pragma once

#include <functional>

#include "base/time.hpp"
#include "formats/recording/recorder.hpp"
#include "harness/tracing.hpp"
#include "model/dump.hpp"

using namespace std::chrono_literals;

// Every such recording begins at 2100-01-05 10:00:00 UTC, to within a millisecond. Times are counted from
// there.
struct Hold {
  pintrace::Nanos start{};
  pintrace::Nanos duration{};
  std::string function = "load_config";
  int line = 31;
  std::uint32_t carrier = 0;  // of two
  pintrace::Nanos all_held{};
  std::uint32_t pid = 42;
  std::string caller = "serve";
};

pintrace::Event event_of(const Hold& hold);
pintrace::Summary summary_of(pintrace::Nanos elapsed);
pintrace::Dump dump_of(pintrace::Verdict verdict, pintrace::Nanos time, const std::string& sentence);
// Of a stall that was over when the dump was taken.
pintrace::Dump late_dump(pintrace::Nanos time, bool is_saturated);

// These return the path.
std::string record(const std::string& path, const pintrace::Summary& summary,
                   const std::function<void(pintrace::recording::Recorder&)>& fill,
                   pintrace::Nanos start = {});
std::string record(const std::string& path, pintrace::Nanos elapsed, const std::vector<Hold>& holds);
// Events on 16 carriers and 300 stacks, for 100 us each.
std::string record_flood(const std::string& path, std::uint64_t events);
// The text is wherever a traced process has a say.
std::string record_named(const std::string& path, const std::string& text);

// Semicolons, quotes, a newline, an escape code, markup, the page's own slots and broken UTF-8.
inline const std::string kHostileName =
    "a;\"b'\n\x1b[31m</script></pre></noscript><!--<img src=x "
    "onerror=alert(1)>&lt;\"PAGE_DATA\"TEXT_REPORT{}\xff\xc3";

// `pintrace report`, in the zone of UTC.
Words report_command(const Words& arguments);
json json_report(const Words& arguments);
