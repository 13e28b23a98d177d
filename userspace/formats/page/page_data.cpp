#include "formats/page/page_data.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <map>
#include <numeric>

#include "base/text.hpp"
#include "base/top_of.hpp"
#include "formats/json/json_text.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/report_conclusion.hpp"
#include "formats/text/report_wording.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;

// Names that recur are written once, and then referred to by number.
class NameTable {
 public:
  std::size_t number_of(const std::string& name) {
    const auto [place, added] = numbers_.try_emplace(name, names_.size());
    if (added) names_.push_back(printable(name));
    return place->second;
  }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> names_;
};

// What the recordings cover within the time filters. A hold that began earlier is cut off.
Period extent_of(const Findings& findings) {
  Period extent{WallTime::max(), WallTime::min()};
  for (const Source& source : findings.sources) {
    if (source.watched == 0ns && source.events == 0) continue;
    extent.start = std::min(extent.start, source.window.start);
    extent.end = std::max(extent.end, source.window.end);
  }
  return extent.start < extent.end ? extent : findings.sources.front().period;
}

class PageData {
 public:
  PageData(const Report& report, std::size_t top)
      : report_(report),
        findings_(report.findings),
        top_(top),
        extent_(extent_of(findings_)),
        origin_(std::chrono::floor<std::chrono::days>(extent_.start)),
        ranks_(findings_.sites.size()) {
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) ranks_[findings_.sites[rank].site.number] = rank;
  }

  std::string text() && {
    json_.value([&] {
      write_verdict();
      json_.field("siteCount", findings_.sites.size());
      write_texts("siteColumns", kSiteColumns);
      write_objects("sites", top_of(findings_.sites, top_), &PageData::write_site);
      write_objects("recordings", findings_.sources, &PageData::write_source);
      if (report_.baseline) json_.field("comparison", [&] { write_comparison(); });
      json_.field("timeline", [&] { write_timeline(); });
      write_flames();
      write_texts("names", names_.names());
    });
    return std::move(text_);
  }

 private:
  template <class Texts>
  void write_texts(std::string_view key, const Texts& texts) {
    json_.key(key).array(texts, [&](std::string_view text) { json_.value(text); });
  }
  template <class Items, class Write>
  void write_objects(std::string_view key, const Items& items, Write write) {
    json_.key(key).array(items, [&](const auto& item) { json_.value([&] { (this->*write)(item); }); });
  }
  void write_row(std::initializer_list<std::int64_t> numbers) {
    json_.array(numbers, [&](std::int64_t number) { json_.value(number); });
  }
  std::int64_t name(const std::string& text) { return static_cast<std::int64_t>(names_.number_of(text)); }

  void write_verdict() {
    const Conclusion conclusion = conclude(findings_, !report_.filters.empty());
    json_.field("verdict", name_of(conclusion.outcome));
    json_.field("headline", conclusion.headline);
    write_texts("details", conclusion.details);
    write_texts("warnings", warnings_about(report_));
    json_.field("filters", report_.filters.empty() ? "" : describe_filters(report_));
    const Source& first = findings_.sources.front();
    const std::string subject = findings_.sources.size() == 1
                                    ? fmt::format("{} on {}", first.summary.target, first.host)
                                    : counted(findings_.sources.size(), "recording");
    json_.field("subject", printable(subject) + ", " + local_date_and_time(extent_.start));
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
    json_.field("ongoing", site.ongoing);
    write_texts("figures", site_figures(profile));
    write_objects("facts", site_facts(findings_, profile), &PageData::write_fact);
    json_.field("example", describe_example(*site.example, Style(false)));
  }

  void write_source(const Source& source) {
    std::string text = printable(describe_summary(source.summary));
    for (const RuntimeBuild& build : source.summary.builds)
      text += fmt::format(" {}.", describe_build(build));
    write_fact({describe_source(source), text});
  }

  void write_change(const SiteChange& change) {
    json_.field("trend", name_of(change.trend));
    json_.field("fewEvents", change.few_events);
    json_.field("name", describe_changed_site(change));
    json_.field("reason", printable(change.reason));
    json_.key("figures").array(change_figures(report_, change), [&](const auto& pair) {
      json_.array(pair, [&](std::string_view figure) { json_.value(figure); });
    });
  }

  void write_comparison() {
    write_texts("sentences", describe_comparison(report_));
    write_texts("columns", kChangeColumns);
    json_.field("changeCount", report_.changes.size());
    write_objects("changes", top_of(report_.changes, top_), &PageData::write_change);
    write_objects("recordings", report_.baseline->sources, &PageData::write_source);
  }

  void write_lane(const Lane& lane) {
    const auto& [tid, carrier] = lane.carrier;
    json_.field("name", tid == 0 ? "further carriers" : printable(carrier));
    json_.field("tid", tid);
    json_.key("spans").array(lane.spans, [&](const Span& span) {
      const auto& [id, thread] = span.thread;
      write_row({(WallTime(span.start) - origin_).count(), (span.end - span.start).count(), span.held.count(),
                 static_cast<std::int64_t>(span.count), span.longest.count(),
                 static_cast<std::int64_t>(ranks_[span.site]), name(thread), static_cast<std::int64_t>(id),
                 span.all_held ? 1 : 0, span.ongoing ? 1 : 0});
    });
  }

  void write_process(std::size_t index) {
    const ReportedProcess& process = findings_.processes[index];
    json_.field("name", process_label(findings_, process));
    json_.field("carriers", process.carriers);
    json_.field("held", process.held);
    json_.field("allHeld", process.all_held);
    write_objects("lanes", std::ranges::equal_range(findings_.lanes, index, {}, &Lane::process),
                  &PageData::write_lane);
  }

  void write_timeline() {
    const std::tm local = fmt::localtime(std::chrono::system_clock::to_time_t(extent_.start));
    json_.field("originMs", origin_.time_since_epoch() / 1ms);
    json_.field("zone", fmt::format("{:%z}", local));
    json_.field("zoneSeconds", local.tm_gmtoff);
    json_.field("start", extent_.start - origin_);
    json_.field("end", extent_.end - origin_);
    std::vector<std::size_t> order(findings_.processes.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t index) { return findings_.processes[index].held == 0ns; });
    std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t index) {
      return std::pair(findings_.processes[index].all_held, findings_.processes[index].held);
    });
    write_objects("processes", order, &PageData::write_process);
  }

  void write_flames() {
    json_.key("flames").array(findings_.flames, [&](const FlameNode& node) {
      write_row({static_cast<std::int64_t>(node.parent), static_cast<std::int64_t>(node.kind),
                 name(node.name), static_cast<std::int64_t>(node.count), node.total.count()});
    });
  }

  const Report& report_;
  const Findings& findings_;
  std::size_t top_;
  Period extent_;
  WallTime origin_;                 // times count from here, so that they fit JavaScript's numbers exactly
  std::vector<std::size_t> ranks_;  // by the sites' numbers
  NameTable names_;
  std::string text_;
  JsonText json_{text_};
};

}  // namespace

std::string page_data(const Report& report, std::size_t top) { return PageData(report, top).text(); }

}  // namespace pintrace::report
