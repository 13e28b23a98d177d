#include "formats/page/page_data.hpp"

#include <fmt/format.h>

#include "base/top_of.hpp"
#include "formats/page/chart_data.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/group_text.hpp"
#include "formats/text/report_conclusion.hpp"
#include "formats/text/report_wording.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_writer.hpp"
#include "wording/phrases.hpp"

namespace pintrace::report {
namespace {

class PageData {
 public:
  PageData(const Report& report, std::size_t top) : report_(report), findings_(report.findings), top_(top) {}

  std::string text() && {
    return std::move(page_).text([&] {
      write_verdict();
      write_objects("dumps", findings_.diagnoses, &PageData::write_dump);
      json_.field("siteCount", findings_.sites.size());
      page_.texts("siteColumns", kSiteColumns);
      write_objects("sites", top_of(findings_.sites, top_), &PageData::write_site);
      write_objects("recordings", findings_.sources, &PageData::write_source);
      if (report_.baseline) json_.field("comparison", [&] { write_comparison(); });
      write_charts(page_, findings_);
    });
  }

 private:
  template <class Items, class Write>
  void write_objects(std::string_view key, const Items& items, Write write) {
    page_.objects(key, items, std::bind_front(write, this));
  }

  void write_verdict() {
    const Conclusion conclusion = conclude(findings_, !report_.filters.empty(), Chain::apart);
    json_.field("verdict", name_of(conclusion.verdict));
    json_.field("headline", conclusion.headline);
    page_.texts("details", conclusion.details);
    page_.texts("warnings", warnings_about(report_));
    json_.field("filters", report_.filters.empty() ? "" : describe_filters(report_));
    const Source& first = findings_.sources.front();
    const std::string subject = findings_.sources.size() == 1
                                    ? fmt::format("{} on {}", first.summary.target, first.host)
                                    : counted(findings_.sources.size(), "recording");
    json_.field("subject",
                printable(subject) + ", " + local_date_and_time(periods_of(findings_).front().start));
  }

  void write_group(const Group& group) {
    const std::optional<Frame>& blame = group.blame;
    const bool waits = group.waits_for.kind != WaitKind::running;
    json_.field("count", group.count);
    json_.field("doing",
                printable(phrase_for_doing(group, group.count) + phrase_for_holder(group.waits_for)));
    json_.field("place", blame ? describe_frame(*blame) : "");
    json_.field("state", group.idle ? "idle" : !waits ? "" : group.moving ? "moving" : "not moving");
    json_.field("threads", describe_members(group));
    page_.stack({group.stack, group.held_monitors, {own_frame_from(*group.stack), {}}});
  }

  void write_dump(const HostDiagnosis& found) {
    const Diagnosis& diagnosis = found.diagnosis;
    json_.field("verdict", name_of(diagnosis.verdict));
    json_.field(
        "title",
        fmt::format("{} at {}", process_label(findings_, {found.host, diagnosis.pid, diagnosis.process_name}),
                    local_date_and_time(diagnosis.time)));
    json_.field("sentence", printable(diagnosis.sentence));
    json_.field("blame", found.worst().blame ? describe_frame(*found.worst().blame) : "");
    json_.field("advice", printable(found.worst().advice));
    page_.objects("chain", found.worst().chain, [&](const Step& step) {
      json_.field("text", printable(step.text));
      json_.field("place", step.frame ? describe_frame(*step.frame) : "");
      if (const auto& stack =
              found.chain_stacks.at(static_cast<std::size_t>(&step - found.worst().chain.data())))
        page_.stack(*stack);
    });
    json_.field("groupCount", found.group_count);
    write_objects("groups", found.groups, &PageData::write_group);
  }

  void write_fact(const Fact& fact) {
    json_.field("label", fact.label);
    json_.field("text", fact.text);
  }

  void write_site(const SiteProfile& profile) {
    const Site& site = profile.site;
    json_.field("name", describe_frame(site.frame));
    json_.field("function", printable(site.frame.function));
    json_.field("reason", printable(site.reason));
    json_.field("open", describe_open_events(site, "recording"));
    json_.field("hasHung", site.hung > 0);
    json_.field("total", capped_sum(site.total, site.sampled));
    json_.field("totalText", describe_total(site));
    page_.texts("figures", site_figures(profile));
    write_objects("facts", site_facts(findings_, profile), &PageData::write_fact);
    json_.field("example", describe_example(*site.example, "recording", Style(false)));
  }

  void write_source(const Source& source) {
    std::string text = printable(describe_summary(source.summary));
    for (const RuntimeBuild& build : source.summary.builds)
      text += fmt::format(" {}.", describe_build(build));
    write_fact({describe_source(source), text});
  }

  void write_change(const SiteChange& change) {
    json_.field("trend", name_of(change.trend));
    json_.field("remark", remark_on(change));
    json_.field("state", change.state ? name_of(*change.state) : "");
    json_.field("name", describe_changed_site(change));
    json_.field("reason", printable(change.reason));
    json_.key("figures").array(change_figures(report_, change), [&](const auto& pair) {
      json_.array(pair, [&](std::string_view figure) { json_.value(figure); });
    });
  }

  void write_comparison() {
    json_.field("headline", report_.trend ? describe_trend(report_) : "");
    json_.field("tone", name_of(is_bad_news(report_) ? Trend::worse : report_.trend.value_or(Trend::same)));
    page_.texts("sentences", describe_comparison(report_));
    page_.texts("columns", kChangeColumns);
    json_.field("changeCount", report_.changes.size());
    write_objects("changes", top_of(report_.changes, top_), &PageData::write_change);
    write_objects("recordings", report_.baseline->sources, &PageData::write_source);
  }

  const Report& report_;
  const Findings& findings_;
  std::size_t top_;
  PageWriter page_;
  JsonText& json_ = page_.json();
};

}  // namespace

std::string page_data(const Report& report, std::size_t top) { return PageData(report, top).text(); }

}  // namespace pintrace::report
