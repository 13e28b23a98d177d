#pragma once

#include <map>
#include <string>
#include <utility>

#include "base/output.hpp"
#include "base/time.hpp"
#include "formats/json/json_text.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/sink.hpp"

namespace pintrace {

// The Trace Event Format, as an array, which readers accept even if its end is missing. Each event is a slice
// on the track of the OS thread that it holds.
class ChromeTraceWriter final : public EventSink {
 public:
  explicit ChromeTraceWriter(Output& output) : output_(output) {}

  void write(const Event& event) override;
  void flush() override { output_.flush(); }
  void finish(const Summary& summary) override;

 private:
  template <class Fill>
  void write_entry(const Event& event, std::string_view phase, std::string_view name, Nanos time, Fill fill);
  void write_name(const Event& event, std::string_view kind, std::string_view name);
  void write_details(JsonText& json, const Event& event);
  // Returns false if the event has no place on its OS thread's track.
  bool claim_track(const Event& event);

  Output& output_;
  StackCache stacks_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Nanos> track_ends_;  // by pid and tid
  bool begun_ = false;
  std::string line_;
};

}  // namespace pintrace
