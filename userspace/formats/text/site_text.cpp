#include "formats/text/site_text.hpp"

#include <fmt/core.h>

#include "analysis/capped_sum.hpp"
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

}  // namespace pintrace
