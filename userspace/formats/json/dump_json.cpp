#include "formats/json/dump_json.hpp"

#include "base/time_of_day.hpp"
#include "formats/json/field_json.hpp"
#include "formats/json/summary_json.hpp"

namespace pintrace {

void write_cause(JsonText& json, const FindingView& finding) {
  FieldJson fields(json);
  fields.add({.name = "blame"}, finding.blame);
  fields.add({.name = "chain"}, finding.chain);
}

void write_dump_json(Output& output, const Dump& dump) {
  constexpr std::size_t kPiece = std::size_t{64} * 1024;
  std::string text;
  JsonText json(text);
  const auto write_piece = [&] {
    if (text.size() < kPiece) return;
    // Keep the last character: the writer reads it to decide whether a comma comes next.
    output.write(std::string_view(text).substr(0, text.size() - 1));
    text.erase(0, text.size() - 1);
  };
  const Diagnosis& diagnosis = dump.diagnosis;
  json.value([&] {
    json.key("type").word("dump");
    json.key("time").word(utc_timestamp(diagnosis.time));
    json.field("pid", diagnosis.pid);
    json.field("process", diagnosis.process_name);
    json.key("runtime").word(name_of(diagnosis.runtime));
    json.key("scheduler").word(name_of(diagnosis.scheduler));
    json.key("verdict").word(name_of(diagnosis.verdict));
    json.field("diagnosis", diagnosis.sentence);
    write_cause(json, dump.worst());
    json.field_unless_empty("advice", dump.worst().advice);
    write_carriers(json, diagnosis);
    FieldJson(json, write_piece).add_fields(dump);
  });
  output.write(text += '\n');
}

}  // namespace pintrace
