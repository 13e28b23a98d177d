#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <limits>
#include <set>

#include "base/caller.hpp"
#include "commands/common_flags.hpp"
#include "commands/report/request.hpp"
#include "commands/revision.hpp"
#include "commands/subcommands.hpp"
#include "commands/values.hpp"
#include "formats/json/report_json.hpp"
#include "formats/page/report_page.hpp"
#include "formats/text/report_conclusion.hpp"
#include "formats/text/report_text.hpp"

namespace pintrace {
namespace {

using report::Moment;
using report::ReportRequest;

constexpr Flags::Help kReportHelp{
    "pintrace report", "Ranks the sites in recordings by the harm that they did.",
    "Usage: pintrace report FILE... [OPTIONS]",
    R"(A TIME is like 14:05, '2026-01-05 14:05:30', '10m ago', or 90s for a time since the recording's start.
A PATTERN is whole words of a name, with * for any text. --own, --process and --frame may be repeated.

Examples:
  pintrace report app.rec                             the verdict, and the worst sites
  pintrace report web-*.rec -o incident.html          several hosts on one page
  pintrace report app.rec --since 14:05 --frame Cart  only stacks through Cart, from then on
  pintrace report fixed.rec --baseline app.rec        what a fix changed)"};

enum class ReportFormat : std::uint8_t { text, json, html };
constexpr std::array<std::string_view, 3> kReportFormatNames{"text", "json", "html"};

struct ReportCommand {
  ReportRequest request;
  std::optional<ReportFormat> format;
  std::optional<std::size_t> top;
  std::string output_path;
  RevisionOptions revisions;
};

void add_filter_flags(Flags& flags, ReportRequest& request) {
  EventFilter& filter = request.filter;
  const auto patterns_into = [](std::vector<NamePattern>& patterns) {
    return [&patterns](const std::string& list) {
      for (const std::string& text : values_in(list)) patterns.emplace_back(text);
    };
  };
  const auto moment_into = [now = std::chrono::system_clock::now()](std::optional<Moment>& moment) {
    return [&moment, now](const std::string& text) { moment.emplace(text, now); };
  };
  flags.add_list("-p,--pid", "PID,...", "Only these processes",
                 [&](const std::string& list) { filter.pids = parse_pids(list); });
  flags.add_list("--process", "PATTERN", "Only processes with such a name", patterns_into(filter.processes));
  flags.add_value("--since", "TIME", "Only events that ended then or later", moment_into(request.since));
  flags.add_value("--until", "TIME", "Only events that began then or earlier", moment_into(request.until));
  flags.add_list("--events", "LIST", fmt::format("Only any of {}", fmt::join(kEventTypeNames, ", ")),
                 [&](const std::string& list) { filter.types = parse_events(list); });
  flags.add_list("--operation", "LIST", fmt::format("Only any of {}", fmt::join(kOperationNames, ", ")),
                 [&](const std::string& list) {
                   for (const std::string& name : values_in(list, ", "))
                     filter.operations.push_back(choose<Operation>(name, kOperationNames));
                 });
  flags.add_list("--frame", "PATTERN", "Only stacks with such a function or FILE:LINE",
                 patterns_into(filter.frames));
}

// A shell expands "NEW --baseline old-*" to several words after the flag, and the parser takes the last one
// for a new recording. This moves it to the baseline.
void gather_baseline(Arguments arguments, ReportRequest& request) {
  std::vector<std::string> rest = request.paths, following;
  for (std::size_t flag = 0; flag < arguments.size(); ++flag) {
    if (std::string_view(arguments[flag]) != "--baseline") continue;
    for (std::size_t word = flag + 2; word < arguments.size() && *arguments[word] != '-'; ++word)
      following.emplace_back(arguments[word]);
  }
  for (const std::string& path : following) std::erase(rest, path);
  if (rest.empty()) return;
  request.paths = std::move(rest);
  request.baseline_paths.insert(request.baseline_paths.end(), following.begin(), following.end());
}

void check_paths(const std::vector<std::string>& paths, const FileOutput& output) {
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    std::error_code nameless;
    const std::filesystem::path real = std::filesystem::canonical(path, nameless);
    if (!seen.insert(nameless ? path : real.string()).second)
      throw Error(path + " is given twice, so its events would count twice; leave one out",
                  ExitStatus::usage);
    if (output.overwrites(path))
      throw Error("that would overwrite the recording; give --output another file", ExitStatus::usage);
  }
}

std::optional<ReportCommand> parse_report_command(Arguments arguments) {
  ReportCommand command;
  Flags flags(kReportHelp);
  flags.add_files(command.request.paths);
  flags.add_value(
      "-f,--format", "FORMAT", "One of text, json, html (default: by --output's ending, or text)",
      [&](const std::string& name) { command.format = choose<ReportFormat>(name, kReportFormatNames); });
  add_output_flag(flags, command.output_path);
  flags.add_value("--top", "N", "Sites shown (default: 10 in text, 500 in html, all in json)",
                  [&](const std::string& text) { command.top = count_of_at_least(1, text); });
  flags.add_list("--baseline", "FILE...", "Show what has changed since these recordings",
                 [&](const std::string& list) { command.request.baseline_paths = values_in(list); });
  add_revision_flags(flags, command.revisions);
  add_verdict_flags(flags, command.revisions.patience);
  add_filter_flags(flags, command.request);
  if (!flags.parse(arguments)) return std::nullopt;
  if (command.request.paths.empty()) flags.refuse("name a recording; pintrace record makes one");
  gather_baseline(arguments, command.request);
  return command;
}

ReportFormat format_by_ending(const std::string& path) {
  std::string ending = std::filesystem::path(path).extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (ending == ".html" || ending == ".htm") return ReportFormat::html;
  return ending == ".json" ? ReportFormat::json : ReportFormat::text;
}

std::string render(const report::Report& made, ReportFormat format, std::optional<std::size_t> top,
                   bool colour) {
  constexpr std::size_t kTopInText = 10, kTopInHtml = 500;
  if (format == ReportFormat::text) return text_report(made, top.value_or(kTopInText), colour);
  if (format == ReportFormat::html) return html_report(made, top.value_or(kTopInHtml));
  return json_report(made, top.value_or(std::numeric_limits<std::size_t>::max()));
}

}  // namespace

int run_report(Arguments arguments) {
  auto command = parse_report_command(arguments);
  if (!command) return 0;
  const ReportFormat format = command->format.value_or(format_by_ending(command->output_path));
  command->request.charts = format == ReportFormat::html;
  become_caller();  // nothing here needs more, and a debug file can name further files to open
  FileOutput output(command->output_path);
  check_paths(command->request.paths, output);
  check_paths(command->request.baseline_paths, output);
  Revision revision(command->revisions);
  command->request.read = std::bind_front(&Revision::read, &revision);
  const report::Report made = make_report(command->request);
  revision.finish();
  const std::string text = render(made, format, command->top, output.wants_colour());
  output.begin();
  output.write(text);
  output.flush();
  // Warnings also go to standard error, unless the user already sees them in the text.
  if (format != ReportFormat::text || !output.is_standard_output()) {
    for (const std::string& warning : warnings_about(made)) notice("warning: " + warning);
  }
  return 0;
}

}  // namespace pintrace
