#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "base/top_of.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/report_conclusion.hpp"
#include "formats/text/report_text.hpp"
#include "formats/text/report_wording.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace::report {
namespace {

class TextReport {
 public:
  TextReport(const Report& report, std::size_t top, bool colour)
      : report_(report), findings_(report.findings), top_(top), colour_(colour), style_(colour) {}

  std::string text() && {
    add_verdict();
    if (report_.baseline) add_changes();
    if (!findings_.sites.empty()) add_sites();
    std::size_t rank = 0;
    for (const SiteProfile& profile : top_of(findings_.sites, top_)) add_site(++rank, profile);
    add_sources("Recordings", findings_);
    if (report_.baseline) add_sources("Baseline", *report_.baseline);
    // On a terminal, the verdict at the top has scrolled away by now, so repeat it.
    if (colour_ && !findings_.sites.empty()) {
      text_ += '\n';
      add_verdict();
    }
    return std::move(text_);
  }

 private:
  void add_line(std::string_view line) { text_.append(line).push_back('\n'); }
  void add_heading(std::string_view title) { add_line('\n' + style_.strong(title)); }
  void add_fact(std::string_view label, std::string_view line) {
    text_ += labelled_line(label, line, style_);
  }
  void add_rest(std::size_t count, std::string_view noun) {
    if (count > top_)
      add_line(fmt::format("... and {}; raise --top to see them", counted(count - top_, noun)));
  }

  void add_verdict() {
    const Conclusion conclusion = conclude(findings_, !report_.filters.empty());
    std::string word(name_of(conclusion.verdict));
    for (char& letter : word) letter = static_cast<char>(std::toupper(letter));
    word = conclusion.verdict >= Verdict::stuck     ? style_.alarm(word)
           : conclusion.verdict == Verdict::healthy ? style_.strong(word)
                                                    : style_.warning(word);
    add_fact("verdict", word + "  " + style_.strong(conclusion.headline));
    for (const std::string& detail : conclusion.details) add_fact("", detail);
    if (!report_.filters.empty()) add_fact("filters", describe_filters(report_));
    for (const std::string& warning : warnings_about(report_)) add_fact("warning", style_.alarm(warning));
  }

  void add_changes() {
    add_heading("Changes since the baseline");
    if (report_.trend) {
      const std::string overall = describe_trend(report_);
      add_line(is_bad_news(report_) ? style_.alarm(overall) : style_.strong(overall));
    }
    for (const std::string& sentence : describe_comparison(report_)) add_line(sentence);
    if (report_.changes.empty()) return;
    add_line("");
    for (const SiteChange& change : top_of(report_.changes, top_)) {
      const std::string trend = fmt::format("{:>8}", name_of(change.trend));
      const std::string remark = remark_on(change);
      add_line(fmt::format(
          "{}  {}{}", change.trend > Trend::same || change.state ? style_.alarm(trend) : style_.strong(trend),
          style_.own_code(describe_changed_site(change)), remark.empty() ? "" : "  [" + remark + "]"));
      add_fact("", printable(change.reason));
      std::vector<std::string> shifts;
      const auto figures = change_figures(report_, change);
      for (std::size_t column = 0; column < figures.size(); ++column) {
        const auto& [before, after] = figures.at(column);
        if (before != kNone || after != kNone)
          shifts.push_back(
              fmt::format("{} {} -> {}", style_.faint(kChangeColumns.at(column)), before, after));
      }
      add_fact("", fmt::format("{}", fmt::join(shifts, ",  ")));
    }
    add_rest(report_.changes.size(), "smaller change");
  }

  void add_sites() {
    add_heading("Sites by harm");
    const std::string figures = fmt::format("{:>3} {:>8}  ", "#", fmt::join(kSiteColumns, " "));
    add_line(style_.faint(figures + "site and reason"));
    std::size_t rank = 0;
    for (const SiteProfile& profile : top_of(findings_.sites, top_)) {
      const Site& site = profile.site;
      add_line(fmt::format("{:>3} {:>8}  {}", ++rank, fmt::join(site_figures(profile), " "),
                           style_.own_code(describe_frame(site.frame))));
      add_line(fmt::format("{:{}}{}{}", "", figures.size(), printable(site.reason),
                           remark_on_open_events(site, "recording", style_)));
    }
    add_rest(findings_.sites.size(), "smaller site");
  }

  void add_site(std::size_t rank, const SiteProfile& profile) {
    add_heading(fmt::format("#{}  {}", rank, describe_frame(profile.site.frame)));
    for (const auto& [label, line] : site_facts(findings_, profile))
      add_fact(label, label == "advice" ? style_.warning(line) : line);
    const Site& site = profile.site;
    if (site.count > 0)
      add_fact("example",
               site.count > 1 ? fmt::format("the most harmful of {}", site.count) : "the only one");
    text_ += describe_example(*site.example, "recording", style_);
  }

  void add_sources(std::string_view title, const Findings& findings) {
    add_heading(title);
    for (const Source& source : findings.sources) {
      add_line(describe_source(source));
      add_line("  " + printable(describe_summary(source.summary)));
      for (const RuntimeBuild& build : source.summary.builds) add_line("  " + describe_build(build));
    }
  }

  const Report& report_;
  const Findings& findings_;
  std::size_t top_;
  bool colour_;
  Style style_;
  std::string text_;
};

}  // namespace

std::string text_report(const Report& report, std::size_t top, bool colour) {
  return TextReport(report, top, colour).text();
}

}  // namespace pintrace::report
