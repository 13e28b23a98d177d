#include "formats/json/summary_json.hpp"

#include "formats/json/field_json.hpp"
#include "formats/text/dump_text.hpp"

namespace pintrace {

void write_carriers(JsonText& json, const Diagnosis& diagnosis) {
  if (!knows_carriers(diagnosis)) return;
  json.field("carriers", [&] {
    json.field("total", diagnosis.carriers);
    json.field("held", diagnosis.held);
  });
}

void write_coverage(JsonText& json, const Summary& summary) {
  if (summary.skipped > 0) json.field("skipped", summary.skipped);
  if (summary.missed > 0) json.field("missed", summary.missed);
  // An object, as on the other lines of a trace, so that one query can run over them all.
  if (summary.carriers) json.field("carriers", [&] { json.field("total", *summary.carriers); });
  FieldJson(json).add({.name = "jvms", .json = InJson::unless_empty}, summary.builds);
}

}  // namespace pintrace
