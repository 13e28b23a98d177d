#include "formats/page/chart_data.hpp"

#include <fmt/chrono.h>

#include <numeric>

#include "formats/text/report_wording.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;

class ChartData {
 public:
  ChartData(PageWriter& page, const Findings& findings)
      : page_(page),
        json_(page.json()),
        findings_(findings),
        periods_(periods_of(findings)),
        origin_(std::chrono::floor<std::chrono::days>(periods_.front().start)),
        ranks_(findings.sites.size()) {
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) ranks_[findings.sites[rank].site.number] = rank;
  }

  void write() {
    json_.field("timeline", [&] { write_timeline(); });
    page_.objects("stacks", findings_.stacks, [&](const SpanStack& shown) {
      json_.field("reason", page_.name(shown.reason));
      json_.field("isVictim", shown.is_victim);
      page_.stack(shown.stack);
    });
    json_.key("flames").array(findings_.flames, [&](const FlameNode& node) {
      page_.row({static_cast<std::int64_t>(node.parent), static_cast<std::int64_t>(node.kind),
                 page_.name(node.name), static_cast<std::int64_t>(node.count), node.total.count(),
                 node.site ? rank_of(*node.site) : -1});
    });
  }

 private:
  [[nodiscard]] std::int64_t rank_of(std::size_t site) const {
    return static_cast<std::int64_t>(ranks_[site]);
  }

  void write_lane(const Lane& lane) {
    const auto& [tid, carrier] = lane.carrier;
    json_.field("name", tid == 0 ? "further carriers" : printable(carrier));
    json_.field("tid", tid);
    json_.key("spans").array(lane.spans, [&](const Span& span) {
      const auto& [id, thread] = span.thread;
      page_.row({(WallTime(span.start) - origin_).count(), (span.end - span.start).count(), span.held.count(),
                 static_cast<std::int64_t>(span.count), span.longest.count(), rank_of(span.site),
                 page_.name(thread), static_cast<std::int64_t>(id), span.all_held ? 1 : 0,
                 span.ongoing ? 1 : 0, span.stack ? static_cast<std::int64_t>(*span.stack) : -1});
    });
  }

  void write_process(std::size_t index) {
    const ReportedProcess& process = findings_.processes[index];
    json_.field("name", process_label(findings_, process));
    json_.field("carriers", process.carriers);
    json_.field("hasLoops", process.loop_held_until.has_value());
    json_.field("held", process.held);
    json_.field("allHeld", process.all_held);
    page_.objects("lanes", std::ranges::equal_range(findings_.lanes, index, {}, &Lane::process),
                  [&](const Lane& lane) { write_lane(lane); });
  }

  void write_timeline() {
    const std::tm local = fmt::localtime(std::chrono::system_clock::to_time_t(periods_.front().start));
    json_.field("originMs", origin_.time_since_epoch() / 1ms);
    json_.field("zone", fmt::format("{:%z}", local));
    json_.field("zoneSeconds", local.tm_gmtoff);
    json_.key("periods").array(periods_, [&](const Period& period) {
      page_.row({(period.start - origin_).count(), (period.end - origin_).count()});
    });
    std::vector<std::size_t> order(findings_.processes.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t index) { return findings_.processes[index].held == 0ns; });
    std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t index) {
      return std::pair(findings_.processes[index].all_held, findings_.processes[index].held);
    });
    page_.objects("processes", order, [&](std::size_t index) { write_process(index); });
  }

  PageWriter& page_;
  JsonText& json_;
  const Findings& findings_;
  std::vector<Period> periods_;
  WallTime origin_;                 // times count from here, so that they fit JavaScript's numbers exactly
  std::vector<std::size_t> ranks_;  // by the sites' numbers
};

}  // namespace

std::vector<Period> periods_of(const Findings& findings) {
  std::vector<Period> windows, periods;
  for (const Source& source : findings.sources) {
    if ((source.watched > 0ns || source.events > 0) && source.window.start < source.window.end)
      windows.push_back(source.window);
  }
  std::ranges::sort(windows, {}, &Period::start);
  for (const Period& window : windows) {
    if (periods.empty() || periods.back().end < window.start) periods.push_back(window);
    periods.back().end = std::max(periods.back().end, window.end);
  }
  if (periods.empty()) periods.push_back(findings.sources.front().period);
  return periods;
}

void write_charts(PageWriter& page, const Findings& findings) { ChartData(page, findings).write(); }

}  // namespace pintrace::report
