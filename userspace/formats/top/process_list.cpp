#include "formats/top/process_list.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"
#include "base/time_of_day.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace::top {
namespace {

using std::chrono::nanoseconds;

constexpr int kWideTable = 120;

struct Column {
  std::string_view title;
  int width;
  std::string (*figure)(const ProcessStatus&);
  bool is_only_in_wide = false;
};

// Negative if it is unknown.
template <nanoseconds CarrierTime::*... kParts>
double share_of(const ProcessStatus& process) {
  const std::optional<CarrierTime>& time = process.carriers_lately;
  if (!time || time->total() <= nanoseconds()) return -1;
  return std::chrono::duration<double>((((*time).*kParts) + ...)) / time->total();
}

template <nanoseconds CarrierTime::*... kParts>
std::string percent(const ProcessStatus& process) {
  const double share = share_of<kParts...>(process);
  return share < 0 ? "-" : fmt::format("{:.0f}%", 100 * share);
}

std::string carrier_count(const ProcessStatus& process) {
  return process.carriers > 0 ? fmt::format("{}/{}", process.held, process.carriers) : "-";
}

std::string queue_length(const ProcessStatus& process) {
  constexpr std::uint64_t kMostExact = 99'999;
  if (!process.runnable || process.carriers == 0) return "-";
  return *process.runnable > kMostExact ? fmt::format("{}k", *process.runnable / 1000)
                                        : std::to_string(*process.runnable);
}

constexpr auto kColumns = std::to_array<Column>({
    {"CARRIERS", 8, carrier_count, true},
    {"HELD", 4, percent<&CarrierTime::pinned, &CarrierTime::blocked>},
    {"CPU", 4, percent<&CarrierTime::cpu>},
    {"WAIT", 4, percent<&CarrierTime::runqueue, &CarrierTime::paused>},
    {"IDLE", 4, percent<&CarrierTime::idle>, true},
    {"QUEUE", 5, queue_length},
});

// The name that those who run it know best. A container's id says less than its program does.
std::string service_of(const ProcessStatus& process) {
  const Identity identity = process.identity ? *process.identity : Identity();
  if (!identity.pod.empty()) return printable(identity.pod);
  if (!identity.unit.empty() && identity.container.empty())
    return printable(identity.unit.substr(0, identity.unit.rfind('.')));
  const std::string& program = identity.program.empty() ? process.name : identity.program;
  return printable(identity.container.empty() ? program : program + "@" + identity.container);
}

// A class loses its package before anything else.
std::string fit_service(const ProcessStatus& process, int width) {
  std::string name = service_of(process);
  const std::size_t capital = name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (width_of(name) > width && capital != std::string::npos && capital > 0 && name[capital - 1] == '.')
    name.erase(0, capital);
  return fit_start(name, width);
}

std::string fit_line(const Frame* frame, int width) {
  if (frame == nullptr) return {};
  std::string whole = describe_frame(*frame);
  if (width_of(whole) <= width) return whole;
  const bool has_line = !frame->file.empty() && frame->line > 0;
  return fit_end(
      printable(has_line ? fmt::format("{}:{}", base_name(frame->file), frame->line) : short_name(*frame)),
      width);
}

std::string_view verdict_word(const ProcessStatus& process) {
  return process.verdict ? name_of(*process.verdict) : "checking";
}

// The smaller comes first.
std::tuple<double, double, std::string> rank_of(const ProcessOverview& process, Order order) {
  const ProcessStatus& status = process.status;
  const double held = share_of<&CarrierTime::pinned, &CarrierTime::blocked>(status);
  switch (order) {
    case Order::verdict:
      // By whole tenths, or rows would change places at each refresh.
      return {status.verdict ? -static_cast<double>(*status.verdict) : -0.5,
              -std::floor(10 * std::max(held, 0.0)),
              {}};
    case Order::held:
      return {-held, 0, {}};
    case Order::cpu:
      return {-share_of<&CarrierTime::cpu>(status), 0, {}};
    case Order::queue:
      return {-static_cast<double>(status.runnable.value_or(0)), 0, {}};
    case Order::service:
      return {0, 0, service_of(status)};
    case Order::pid:
      break;
  }
  return {};
}

}  // namespace

std::vector<const ProcessOverview*> choose_processes(const Snapshot& snapshot, std::string_view filter,
                                                     Order order) {
  const std::string wanted(trimmed(filter));
  std::vector<const ProcessOverview*> chosen;
  for (const ProcessOverview& process : snapshot.processes) {
    const Frame* line = process.worst_line();
    const std::string words =
        fmt::format("{} {} {}", describe_identity(process.status), verdict_word(process.status),
                    line != nullptr ? describe_frame(*line) : "");
    if (strcasestr(words.c_str(), wanted.c_str()) != nullptr) chosen.push_back(&process);
  }
  std::ranges::stable_sort(chosen, {},
                           [&](const ProcessOverview* process) { return rank_of(*process, order); });
  return chosen;
}

Line host_heading(const Snapshot& snapshot) {
  Line line{{{"pintrace top  ", Tone::strong},
             {local_clock_time(snapshot.time).substr(0, std::string_view("11:00:00").size())}}};
  if (snapshot.so_far.lost > 0)
    line.pieces.push_back({fmt::format("  {} LOST", snapshot.so_far.lost), Tone::alarm});
  if (snapshot.so_far.skipped > 0)
    line.pieces.push_back({fmt::format("  {} skipped", snapshot.so_far.skipped), Tone::warning});
  line.pieces.push_back({"  " + counted(snapshot.processes.size(), "process", "processes")});
  std::map<Verdict, int, std::greater<>> counts;
  for (const ProcessOverview& process : snapshot.processes) {
    if (process.status.verdict) ++counts[*process.status.verdict];
  }
  std::string_view separator = ": ";
  for (const auto& [verdict, count] : counts) {
    line.pieces.push_back({std::string(std::exchange(separator, ", "))});
    line.pieces.push_back({fmt::format("{} {}", count, name_of(verdict)), tone_of(verdict)});
  }
  return line;
}

Lines process_table(std::span<const ProcessOverview* const> processes, int width) {
  const bool is_wide = width >= kWideTable;
  int service_width = 7;
  for (const ProcessOverview* process : processes)
    service_width = std::max(service_width, width_of(service_of(process->status)));
  service_width = std::min(service_width, std::clamp(width / 5 - 2, 7, 48));
  const auto figures = [&](auto text_of) {
    std::string text;
    for (const Column& column : kColumns) {
      if (is_wide || !column.is_only_in_wide) text += fmt::format(" {:>{}}", text_of(column), column.width);
    }
    return text + (is_wide ? "  " : " ");
  };
  const std::string titles =
      fmt::format("{:>7} {} {:<10}{}", "PID", fit_start("SERVICE", service_width), "VERDICT",
                  figures([](const Column& column) { return column.title; }));
  Lines lines{line_with(titles + "WORST LINE", Tone::strong)};
  for (const ProcessOverview* process : processes) {
    const ProcessStatus& status = process->status;
    lines.push_back({{{fmt::format("{:>7} {} ", status.pid, fit_service(status, service_width))},
                      {fmt::format("{:<10}", verdict_word(status)),
                       status.verdict ? tone_of(*status.verdict) : Tone::faint},
                      {figures([&](const Column& column) { return column.figure(status); })},
                      {fit_line(process->worst_line(), width - width_of(titles)), Tone::own_code}}});
  }
  return lines;
}

std::string describe_identity(const ProcessStatus& process) {
  const Identity identity = process.identity ? *process.identity : Identity();
  std::vector<std::string> parts;
  if (!identity.program.empty() && identity.program != process.name) parts.push_back(identity.program);
  for (const auto& [noun, name] :
       {std::pair("unit ", identity.unit), {"pod ", identity.pod}, {"container ", identity.container}}) {
    if (!name.empty()) parts.push_back(noun + name);
  }
  return describe_process(process.pid, std::nullopt, process.name) +
         (parts.empty() ? "" : printable(fmt::format(": {}", fmt::join(parts, ", "))));
}

std::string describe_state(const ProcessOverview& process) {
  if (!process.status.verdict) return "It has not been watched for long enough yet.";
  if (process.status.verdict != Verdict::healthy) return printable(process.sentence);
  const Frame* line = process.worst_line();
  return line != nullptr ? fmt::format("Nothing is wrong now. The worst of its recent holds: {} ({}).",
                                       describe_frame(*line), printable(process.sites.front().reason))
                         : "Nothing is wrong now.";
}

std::string plain_screen(const Snapshot& snapshot, std::optional<int> width) {
  constexpr int kAnyWidth = 1'000'000;
  const auto processes = choose_processes(snapshot, "", Order::verdict);
  Lines lines{host_heading(snapshot), {}};
  if (processes.empty()) {
    lines.push_back(line_with("No process can be traced; pintrace doctor -p PID says why one cannot."));
    return plain_text(lines);
  }
  std::ranges::move(process_table(processes, width.value_or(kAnyWidth)), std::back_inserter(lines));
  for (const ProcessOverview* process : processes) {
    if (process->status.verdict == Verdict::healthy) continue;
    lines.emplace_back();
    add_wrapped(lines, describe_identity(process->status), width.value_or(kAnyWidth));
    add_wrapped(lines, describe_state(*process), width.value_or(kAnyWidth), Tone::plain, 2);
  }
  return plain_text(lines);
}

}  // namespace pintrace::top
