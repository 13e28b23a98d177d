#include "formats/text/site_text.hpp"

#include <fmt/core.h>

#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace pintrace {

std::string describe_total(const Site& site) {
  return (site.sampled > Nanos() ? "~" : "") + format_duration(capped_sum(site.total, site.sampled));
}

std::string describe_further_harm(const Site& site) {
  std::string text;
  if (site.sampled > Nanos())
    text = fmt::format("about {} in waits under the threshold", format_duration(site.sampled));
  if (site.victims_time == Nanos()) return text;
  return fmt::format("{}{}{} waited {} behind it", text, text.empty() ? "" : "; ",
                     site.victims > 0 ? counted(site.victims, "victim") : "other threads",
                     format_duration(site.victims_time));
}

std::string describe_open_events(const Site& site, std::string_view run) {
  if (site.hung > 0) return fmt::format("{} never ended", site.hung);
  return site.ongoing > 0 ? fmt::format("{} still open when the {} ended", site.ongoing, run) : "";
}

std::string remark_on_open_events(const Site& site, std::string_view run, const Style& style) {
  if (site.ongoing == 0) return {};
  const std::string remark = fmt::format("  [{}]", describe_open_events(site, run));
  return site.hung > 0 ? style.alarm(remark) : remark;
}

}  // namespace pintrace
