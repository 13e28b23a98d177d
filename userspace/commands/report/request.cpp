#include "commands/report/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "analysis/report/changes.hpp"
#include "analysis/report/survey.hpp"
#include "base/error.hpp"
#include "model/no_sink.hpp"

namespace pintrace::report {
namespace {

// A recording's end is known only after reading all of it, so this takes an extra pass.
std::optional<WallTime> end_if_needed(const std::string& path, const ReportRequest& request) {
  const auto needs_end = [](const std::optional<Moment>& moment) {
    return moment && moment->is_time_of_day();
  };
  if (!needs_end(request.since) && !needs_end(request.until)) return std::nullopt;
  std::error_code unreadable;
  if (path == "-" || std::filesystem::is_fifo(path, unreadable)) {
    throw Error(
        "a time of day needs a recording that can be read twice; put the date in front, like "
        "'2026-01-05 14:05'",
        ExitStatus::usage);
  }
  NoSink nowhere;
  return read_recording(path, nowhere).end;
}

Period window_in(const Period& recording, const ReportRequest& request) {
  Period window;
  if (request.since) window.start = request.since->in(recording);
  if (request.until) window.end = request.until->in(recording);
  if (window.start >= window.end) {
    throw Error(fmt::format("--since {} is not before --until {}; swap them, or give both with their dates",
                            request.since->text(), request.until->text()),
                ExitStatus::usage);
  }
  return window;
}

Findings survey_all(const ReportRequest& request) {
  Survey survey(request.filter, request.charts);
  for (const std::string& path : request.paths) {
    const std::optional<WallTime> end = end_if_needed(path, request);
    RecordingInfo info = request.read(path, survey, [&](const RecordingInfo& opened) {
      survey.begin(path, opened.host, window_in({opened.start, end.value_or(opened.start)}, request));
    });
    survey.end({info.start, info.end}, std::move(info.warnings));
  }
  return std::move(survey).findings();
}

// The baseline was recorded at another time, so absolute --since and --until do not apply to it.
ReportRequest baseline_of(ReportRequest request) {
  request.paths = request.baseline_paths;
  request.charts = false;
  for (std::optional<Moment>* moment : {&request.since, &request.until}) {
    if (*moment && !(*moment)->is_relative()) moment->reset();
  }
  return request;
}

std::vector<std::string> filter_words(const ReportRequest& request) {
  std::vector<std::string> words;
  const auto add_list = [&](std::string_view flag, const auto& values, auto text_of) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const auto& value : values) texts.emplace_back(text_of(value));
    if (!texts.empty()) words.push_back(fmt::format("{} {}", flag, fmt::join(texts, ",")));
  };
  const EventFilter& filter = request.filter;
  add_list("--pid", filter.pids, [](std::uint32_t pid) { return std::to_string(pid); });
  for (const NamePattern& name : filter.processes) words.push_back("--process " + name.text());
  if (request.since) words.push_back("--since " + request.since->text());
  if (request.until) words.push_back("--until " + request.until->text());
  add_list("--events", filter.types, [](EventType type) { return name_of(type); });
  add_list("--operation", filter.operations, [](Operation operation) { return name_of(operation); });
  for (const NamePattern& frame : filter.frames) words.push_back("--frame " + frame.text());
  return words;
}

}  // namespace

Report make_report(const ReportRequest& request) {
  Report report{survey_all(request), filter_words(request), std::nullopt, {}};
  if (request.baseline_paths.empty()) return report;
  report.baseline = survey_all(baseline_of(request));
  compare_with_baseline(report);
  return report;
}

}  // namespace pintrace::report
