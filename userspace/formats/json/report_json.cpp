#include "formats/json/report_json.hpp"

#include "base/time_of_day.hpp"
#include "base/top_of.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/json/event_json.hpp"
#include "formats/json/field_json.hpp"
#include "formats/json/summary_json.hpp"
#include "formats/text/report_conclusion.hpp"

namespace pintrace::report {
namespace {

void write_place(JsonText& json, const Frame& frame) {
  json.field_unless_empty("function", frame.function);
  json.field_unless_empty("file", frame.file);
  json.field_unless_empty("module", frame.module);
}

void write_source(JsonText& json, const Source& source) {
  const Summary& summary = source.summary;
  json.field("file", source.path);
  json.field("host", source.host);
  json.field("target", summary.target);
  json.key("start").word(utc_timestamp(source.period.start));
  json.key("end").word(utc_timestamp(source.period.end));
  json.field("threshold_ns", summary.threshold);
  json.field("events", source.events);
  json.field("below_threshold", summary.below_threshold);
  json.field("below_threshold_ns", summary.below_threshold_time);
  json.field("lost", summary.lost);
  json.field("damaged", !source.damage.empty());
  write_coverage(json, summary);
}

void write_totals(JsonText& json, const Findings& findings) {
  json.field("events", findings.events);
  json.field("filtered_out", findings.filtered_out);
  json.field("watched_ns", findings.watched);
  json.field("held_ns", findings.held);
  json.field("all_held_ns", findings.all_held);
  json.field("sampled_ns", findings.sampled);
  json.field("saturated_ns", findings.saturated);
  json.key("recordings").array(findings.sources, [&](const Source& source) {
    json.value([&] { write_source(json, source); });
  });
}

void write_diagnosis(JsonText& json, const HostDiagnosis& found) {
  const Diagnosis& diagnosis = found.diagnosis;
  json.key("time").word(utc_timestamp(diagnosis.time));
  json.field("host", found.host);
  json.field("pid", diagnosis.pid);
  json.key("verdict").word(name_of(diagnosis.verdict));
  write_carriers(json, diagnosis);
  json.field("sentence", diagnosis.sentence);
  write_cause(json, found.worst());
  FieldJson(json).add({.name = "findings"}, found.findings);
}

void write_site(JsonText& json, const Findings& findings, const SiteProfile& profile) {
  const Site& site = profile.site;
  json.key("type").word(name_of(site.type));
  json.field("reason", site.reason);
  write_place(json, site.frame);
  if (site.frame.line > 0) json.field("line", site.frame.line);
  json.key("origin").word(name_of(site.frame.origin));
  if (const auto pinner = blame_of(*site.example).pinned_by)
    write_frame(json.key("pinned_by"), site.example->stack->frames[pinner->depth]);
  json.field("count", site.count);
  json.field("ongoing", site.ongoing);
  json.field("all_held_ns", site.all_held);
  json.field("total_ns", site.total);
  json.field("sampled_ns", site.sampled);
  json.field("victims", site.victims);
  json.field("victims_ns", site.victims_time);
  json.field("median_ns", profile.median);
  json.field("p99_ns", profile.p99);
  json.field("longest_ns", site.longest);
  json.field_unless_empty("advice", site.advice);
  json.key("blockers").array(profile.blockers, [&](const Blocker& blocker) {
    json.value([&] {
      json.field_unless_empty("kind", blocker.kind);
      json.field_unless_empty("name", blocker.name);
      if (blocker.role != Role::none) json.field(name_of(blocker.role), blocker.thread);
      json.field("total_ns", blocker.total);
    });
  });
  json.key("processes").array(profile.shares, [&](const Share& share) {
    const ReportedProcess& process = findings.processes[share.process];
    json.value([&] {
      json.field("host", process.host);
      json.field("pid", process.pid);
      json.field("name", process.name);
      json.field("count", share.count);
      json.field("total_ns", share.total);
    });
  });
  write_event(json.key("example"), *site.example);
}

void write_tally(JsonText& json, std::string_view key, const Tally& tally) {
  json.field(key, [&] {
    json.key("lines").array(tally.lines, [&](int line) { json.value(line); });
    json.field("count", tally.count);
    json.field("all_held_ns", tally.all_held);
    json.field("total_ns", tally.total);
    json.field("sampled_ns", tally.sampled);
    json.field("longest_ns", tally.longest);
  });
}

void write_change(JsonText& json, const SiteChange& change) {
  json.key("change").word(name_of(change.trend));
  json.field("few_events", change.few_events);
  if (change.state) json.key("verdict").word(name_of(*change.state));
  json.key("type").word(name_of(change.type));
  json.field("reason", change.reason);
  write_place(json, change.frame);
  write_tally(json, "before", change.before);
  write_tally(json, "after", change.after);
}

}  // namespace

std::string json_report(const Report& report, std::size_t top) {
  const Findings& findings = report.findings;
  const Conclusion conclusion = conclude(findings, !report.filters.empty());
  std::string text;
  JsonText json(text);
  const auto write_text = [&](const std::string& sentence) { json.value(sentence); };
  json.value([&] {
    json.key("type").word("report");
    json.key("verdict").word(name_of(conclusion.verdict));
    json.field("headline", conclusion.headline);
    json.key("details").array(conclusion.details, write_text);
    json.key("warnings").array(warnings_about(report), write_text);
    write_totals(json, findings);
    json.key("diagnoses").array(findings.diagnoses, [&](const HostDiagnosis& found) {
      json.value([&] { write_diagnosis(json, found); });
    });
    json.key("sites").array(top_of(findings.sites, top), [&](const SiteProfile& profile) {
      json.value([&] { write_site(json, findings, profile); });
    });
    if (!report.baseline) return;
    json.field("baseline", [&] { write_totals(json, *report.baseline); });
    if (report.trend) json.key("change").word(name_of(*report.trend));
    json.key("changes").array(top_of(report.changes, top), [&](const SiteChange& change) {
      json.value([&] { write_change(json, change); });
    });
  });
  return text += '\n';
}

}  // namespace pintrace::report
