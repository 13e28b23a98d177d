// The words that the text and the page have in common. All of them are printable.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"

namespace pintrace::report {

struct Fact {
  std::string label;  // empty if it goes on from the one before
  std::string text;
};

// "2026-01-05 11:00:00 +0100", in the local zone.
std::string local_date_and_time(WallTime time);
// "12%", "<1%".
std::string percent_of(Nanos part, Nanos whole);
// "pid 42 (app)", and " on HOST" if the findings have several hosts.
std::string process_label(const Findings& findings, const ReportedProcess& process);
// "app.rec: web-1, from 2026-01-05 11:00:00 +0100"
std::string describe_source(const Source& source);
// "--pid 42 --since 90s: 12 of 300 events"
std::string describe_filters(const Report& report);

inline constexpr std::array<std::string_view, 6> kSiteColumns{"all held", "total", "count",
                                                              "median",   "p99",   "longest"};
std::array<std::string, kSiteColumns.size()> site_figures(const SiteProfile& profile);
// Who was in the way, where it happened, and what to do.
std::vector<Fact> site_facts(const Findings& findings, const SiteProfile& profile);

// Each column has a figure from before and one from after, which is kNone if it is zero.
inline constexpr std::string_view kNone = "none";
inline constexpr std::array<std::string_view, 4> kChangeColumns{"all held/min", "total/min", "count/min",
                                                                "longest"};
std::array<std::array<std::string, 2>, kChangeColumns.size()> change_figures(const Report& report,
                                                                             const SiteChange& change);
// "load_config  app.cpp:22 (was 20)"
std::string describe_changed_site(const SiteChange& change);
// "still deadlocked", "too few events to be sure", or nothing.
std::string remark_on(const SiteChange& change);
// For a report that has a trend: "Still deadlocked.", "Worse than the baseline."
std::string describe_trend(const Report& report);
bool is_bad_news(const Report& report);
// The figures behind that, a sentence each.
std::vector<std::string> describe_comparison(const Report& report);

}  // namespace pintrace::report
