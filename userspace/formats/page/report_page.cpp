#include "formats/page/report_page.hpp"

#include <algorithm>

#include "formats/page/page_data.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/report_text.hpp"

namespace pintrace::report {

// page/page.html with its style and its scripts, which the build embeds.
extern const std::string_view kReportPage;

namespace {

// A script ends at "</script", and "<!--" can hide that end. In JSON, "<" occurs only within strings.
std::string inside_script(std::string_view json) {
  std::string result;
  for (const char character : json) result += character == '<' ? "\\u003c" : std::string_view(&character, 1);
  return result;
}

}  // namespace

std::string html_report(const Report& report, std::size_t top) {
  constexpr std::size_t kTopWithoutScripts = 10;
  std::string page;
  std::string_view rest = kReportPage;
  const auto fill = [&](std::string_view slot, const std::string& content) {
    const std::size_t at = rest.find(slot);
    page.append(rest.substr(0, at)).append(content);
    rest.remove_prefix(at + slot.size());
  };
  fill("TEXT_REPORT", in_markup(text_report(report, std::min(top, kTopWithoutScripts), false)));
  fill("\"PAGE_DATA\"", inside_script(page_data(report, top)));
  return page.append(rest);
}

}  // namespace pintrace::report
