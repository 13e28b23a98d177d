#include "formats/json/json_writer.hpp"

#include "formats/json/dump_json.hpp"
#include "formats/json/event_json.hpp"
#include "formats/json/summary_json.hpp"

namespace pintrace {

void JsonWriter::write(const Event& event) {
  line_.clear();
  JsonText json(line_);
  write_event(json, event, &stacks_);
  output_.write(line_ += '\n');
}

void JsonWriter::diagnose(const Dump& dump) { write_dump_json(output_, dump); }

void JsonWriter::finish(const Summary& summary) {
  line_.clear();
  JsonText json(line_);
  json.value([&] {
    json.key("type").word("summary");
    json.field("events", summary.events);
    json.field("below_threshold", summary.below_threshold);
    json.field("below_threshold_ns", summary.below_threshold_time);
    json.field("lost", summary.lost);
    json.field("processes", summary.processes);
    write_coverage(json, summary);
    if (summary.saturated.count() > 0) json.field("saturated_ns", summary.saturated);
    json.field("classes_unloaded", summary.classes_unloaded);
  });
  output_.write(line_ += '\n');
  output_.flush();
}

}  // namespace pintrace
