#include "formats/text/junit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/text/check_text.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kFailure = "failure";
constexpr std::string_view kError = "error";

struct Case {
  std::string_view group;
  std::string name;
  std::string_view problem;  // its element, or empty if it passed
  std::string message;
  std::string details;
};

std::vector<Case> cases_of(const CheckResult& result) {
  const std::vector<std::string> blind_spots = describe_blind_spots(result);
  std::vector<Case> cases{
      {"check", "within the budget", result.offences.empty() ? "" : kFailure, describe_budget(result), {}},
      {"check",
       "everything was seen",
       blind_spots.empty() ? "" : kError,
       fmt::format("{}", fmt::join(blind_spots, ". Also, ")),
       {}}};
  if (result.command) {
    cases.push_back({"check",
                     "the command succeeded",
                     result.command_failed() ? kFailure : "",
                     describe_command(*result.command),
                     {}});
  }
  for (const Offence& offence : result.offences) {
    const Site& site = offence.site;
    cases.push_back({name_of(site.type), describe_frame(site.frame) + ": " + printable(site.reason), kFailure,
                     describe_counts(site), describe_offence(offence, Style(false))});
  }
  return cases;
}

}  // namespace

void write_junit(Output& output, const CheckResult& result) {
  const std::vector<Case> cases = cases_of(result);
  output.write(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="pintrace" tests="{}" failures="{}" errors="{}" skipped="0" time="{:.3f}">
)",
                           cases.size(), std::ranges::count(cases, kFailure, &Case::problem),
                           std::ranges::count(cases, kError, &Case::problem),
                           std::chrono::duration<double>(result.summary.elapsed).count()));
  for (const Case& one : cases) {
    output.write(fmt::format(R"(  <testcase classname="pintrace.{}" name="{}" time="0")", one.group,
                             in_markup(one.name)));
    if (one.problem.empty()) {
      output.write("/>\n");
      continue;
    }
    output.write(fmt::format(">\n    <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n  </testcase>\n",
                             one.problem, one.group, in_markup(one.message),
                             in_markup(one.details.empty() ? one.message : one.details)));
  }
  output.write(fmt::format("  <system-out>{}</system-out>\n</testsuite>\n",
                           in_markup(printable(describe_summary(result.summary)))));
  output.flush();
}

}  // namespace pintrace
