#include "formats/top/process_page.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "base/time.hpp"
#include "base/time_of_day.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/group_text.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/top/process_list.hpp"
#include "wording/phrases.hpp"

namespace pintrace::top {
namespace {

// What does not fit goes on below, so that no line number is cut off.
void add_hanging(Lines& lines, std::string_view text, int width, Tone tone) {
  constexpr int kHang = 14;
  const std::string_view first = start_of(text, width);
  lines.push_back(line_with(std::string(first), tone));
  add_wrapped(lines, text.substr(first.size()), width, tone, std::min(kHang, width / 2));
}

void add_every_frame(Lines& lines, const Stack& stack, std::optional<std::size_t> blamed, int width) {
  for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
    const Frame& frame = stack.frames[depth];
    add_wrapped(lines, (depth == blamed ? "> " : "  ") + describe_frame(frame), width,
                depth == blamed                    ? Tone::own_code
                : frame.origin == FrameOrigin::own ? Tone::plain
                                                   : Tone::faint);
  }
  if (stack.frames.empty() || stack.truncated)
    lines.push_back(line_with(stack.frames.empty() ? "  (no stack)" : "  (the stack is cut here)"));
}

Lines stack_of_site(const Site& site, int width) {
  Lines lines;
  std::istringstream text(describe_event(*site.example, Style(false), ""));
  for (std::string line; std::getline(text, line);) {
    const bool is_blamed = line.find("  > ") < 10;
    add_hanging(lines, line, width, lines.empty() ? Tone::strong : is_blamed ? Tone::own_code : Tone::plain);
  }
  lines.emplace_back();
  if (!site.advice.empty()) add_wrapped(lines, "Advice: " + printable(site.advice), width, Tone::warning);
  lines.insert(lines.end(), {{}, line_with("Every frame", Tone::strong)});
  add_every_frame(lines, *site.example->stack, blame_of(*site.example).depth, width);
  return lines;
}

std::string doing_of(const Group& group) {
  return printable(phrase_for_doing(group, group.count) + phrase_for_holder(group.waits_for));
}

Lines stack_of_group(const Group& group, int width) {
  Lines lines;
  add_wrapped(lines, fmt::format("{} {}", counted(group.count, "thread"), doing_of(group)), width,
              Tone::strong);
  add_wrapped(lines, describe_members(group), width, Tone::faint);
  for (const HeldMonitor& held : group.held_monitors)
    add_wrapped(lines, "The first holds monitor " + printable(held.class_name), width, Tone::warning);
  lines.emplace_back();
  add_every_frame(lines, *group.stack, own_frame_from(*group.stack), width);
  return lines;
}

class PageMaker {
 public:
  PageMaker(const ProcessOverview& process, int width) : process_(process), width_(width) {}

  ProcessPage make() && {
    const std::optional<Verdict>& verdict = process_.status.verdict;
    add(describe_identity(process_.status), Tone::strong);
    if (verdict) add(fmt::format("Verdict: {}", name_of(*verdict)), tone_of(*verdict));
    add(describe_state(process_));
    const Dump* dump = process_.dump.get();
    if (dump != nullptr && dump->diagnosis.verdict == verdict) add_cause(*dump);
    add_sites();
    if (dump != nullptr) {
      add_groups(*dump);
    } else if (process_.status.why_untraceable.empty()) {
      add_title("Taking a dump of its threads...");
    }
    return std::move(page_);
  }

 private:
  void add(std::string_view text, Tone tone = Tone::plain) { add_wrapped(page_.lines, text, width_, tone); }
  void add_title(std::string_view title) {
    page_.lines.emplace_back();
    add(title, Tone::strong);
  }
  void add_item(std::string key, const Lines& lines, std::function<Lines()> stack) {
    page_.items.push_back(
        {std::move(key), page_.lines.size(), page_.lines.size() + lines.size(), std::move(stack)});
    page_.lines.insert(page_.lines.end(), lines.begin(), lines.end());
  }

  void add_cause(const Dump& dump) {
    for (const std::string& step : describe_chain(dump.worst().chain))
      add_wrapped(page_.lines, step, width_, Tone::plain, 2);
    if (!dump.worst().advice.empty()) add("Advice: " + printable(dump.worst().advice), Tone::warning);
    for (const FindingView& finding : further_findings(dump.findings))
      add(describe_further_finding(finding, dump.diagnosis.pid), tone_of(finding.verdict));
  }

  void add_sites() {
    if (process_.sites.empty()) return;
    add_title(fmt::format("Sites by harm, in the last {}s",
                          std::chrono::ceil<std::chrono::seconds>(process_.window).count()));
    page_.lines.push_back(line_with("all held    total  site and reason", Tone::faint));
    for (const Site& site : process_.sites) {
      const std::string figures =
          fmt::format("{:>8} {:>8}  ", site.all_held > Nanos() ? format_duration(site.all_held) : "-",
                      describe_total(site));
      const int left = width_ - width_of(figures);
      const std::string frame = describe_frame(site.frame);
      add_item(
          frame + site.reason,
          {{{{figures}, {fit_end(frame, left), Tone::own_code}}},
           {{{fit_start("", width_of(figures))}, {fit_start(printable(site.reason), left), Tone::faint}}}},
          [&site, width = width_] { return stack_of_site(site, width); });
    }
  }

  void add_groups(const Dump& dump) {
    constexpr int kCountWidth = 10;
    add_title(fmt::format("Threads at {}: {}", local_clock_time(dump.diagnosis.time),
                          name_of(dump.diagnosis.verdict)));
    for (const std::string& part : dump.not_checked)
      add("Not checked: " + printable(part) + ".", Tone::warning);
    for (const Group& group : dump.groups) {
      const bool is_still = !group.idle && !group.moving && group.waits_for.kind != WaitKind::running;
      const std::string state = group.idle ? " [idle]" : is_still ? " [not moving]" : "";
      const std::optional<Frame>& blame = group.blame;
      const std::string place = blame ? describe_frame(*blame) : describe_thread(group.threads.at(0));
      const int left = width_ - kCountWidth;
      const Tone tone = group.idle ? Tone::faint : Tone::plain;
      add_item(fmt::format("{} {} {}", place, doing_of(group), group.stack->frames.size()),
               {{{{fmt::format("{:>8}  ", group.count), tone},
                  {std::string(trimmed(fit_start(doing_of(group), left - width_of(state)))), tone},
                  {state, is_still ? Tone::warning : tone}}},
                {{{fit_start("", kCountWidth)},
                  {fit_end(place, left), group.idle ? Tone::faint : Tone::own_code}}}},
               [&group, width = width_] { return stack_of_group(group, width); });
    }
  }

  const ProcessOverview& process_;
  int width_;
  ProcessPage page_;
};

}  // namespace

ProcessPage process_page(const ProcessOverview& process, int width) {
  return PageMaker(process, width).make();
}

}  // namespace pintrace::top
