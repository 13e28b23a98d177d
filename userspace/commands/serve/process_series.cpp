#include "commands/serve/process_series.hpp"

#include "analysis/frames/short_name.hpp"
#include "commands/serve/exposition.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kLongest = 200;  // bytes of a label's value

std::string labels_of_line(const Frame* frame) {
  const bool has_line = frame != nullptr && !frame->file.empty() && frame->line > 0;
  return label("function", frame != nullptr ? cut_text(short_name(*frame), kLongest) : "") + "," +
         label("line",
               has_line ? fmt::format("{}:{}", cut_text(base_name(frame->file), kLongest), frame->line) : "");
}

void add_identity(Family& family, const ProcessOverview& process) {
  const Identity identity = process.status.identity ? *process.status.identity : Identity();
  family.add(1, fmt::format("{},{},{},{},{}", labels_of(process.status), label("program", identity.program),
                            label("unit", identity.unit), label("container", identity.container),
                            label("pod", identity.pod)));
}

void add_verdict(Family& family, const ProcessOverview& process) {
  const Verdict verdict = process.status.verdict.value_or(Verdict::unknown);
  family.add(1, fmt::format("{},{},{}", labels_of(process.status), label("verdict", name_of(verdict)),
                            labels_of_line(process.blame ? &*process.blame : nullptr)));
}

void add_untraceable(Family& family, const ProcessOverview& process) {
  const std::string& why = process.status.why_untraceable;
  if (!why.empty()) family.add(1, labels_of(process.status) + "," + label("reason", cut_text(why, kLongest)));
}

void add_carrier_time(Family& family, const ProcessOverview& process) {
  const std::optional<CarrierTime>& time = process.status.carrier_time;
  if (!time) return;
  for (const auto& [state, part] : kCarrierStates)
    family.add(seconds((*time).*part), labels_of(process.status) + "," + label("state", state));
}

// Sites that differ only in their reason have the same labels. A hold may be older than the window.
void add_sites(Family& family, const ProcessOverview& process) {
  if (process.window.count() <= 0) return;
  std::map<std::string, double> carriers;
  for (const Site& site : process.sites)
    carriers[labels_of_line(&site.frame)] += seconds(site.time()) / seconds(process.window);
  for (const auto& [labels, count] : carriers) {
    family.add(std::min<double>(count, std::max(process.status.carriers, 1U)),
               labels_of(process.status) + "," + labels);
  }
}

}  // namespace

std::string render_process_series(std::span<const ProcessOverview> processes) {
  std::string text;
  const auto add_for_each = [&](Family family, auto add) {
    for (const ProcessOverview& process : processes) add(family, process);
  };
  add_for_each({text, "process_info", "gauge", "Who the process is. Always 1."}, add_identity);
  add_for_each({text, "verdict", "gauge", "The state of the process, and the line to change. Always 1."},
               add_verdict);
  add_for_each({text, "untraceable", "gauge", "The process cannot be traced, and why. Always 1."},
               add_untraceable);
  add_for_each({text, "carrier_seconds_total", "counter", "How its carriers have spent their time."},
               add_carrier_time);
  add_for_each(
      {text, "site_carriers_held", "gauge",
       "Carriers that one of its worst sites has held, with its victims, on average over about a minute."},
      add_sites);
  return text;
}

}  // namespace pintrace
