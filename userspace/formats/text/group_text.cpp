#include "formats/text/group_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "base/top_of.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/text_stack.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"

namespace pintrace {
namespace {

std::string name_first_threads(const Group& group) {
  constexpr std::size_t kMostShown = 2;
  std::string text;
  for (const ThreadName& thread : top_of(group.threads, kMostShown))
    text.append(text.empty() ? "" : ", ").append(describe_thread(thread));
  return group.count > kMostShown ? fmt::format("{} and {} more", text, group.count - kMostShown) : text;
}

std::string describe_age(const Group& group) {
  if (!group.age || group.age_is_lower_bound) return {};
  return fmt::format(" for {}{}", format_duration(*group.age),
                     group.timeout ? ", with a timeout of " + format_duration(*group.timeout) : "");
}

std::string describe_group(const Group& group, bool with_stack, const Style& style) {
  const WaitKind kind = group.waits_for.kind;
  std::string state;
  if (!group.idle && kind != WaitKind::running)
    state = group.moving ? "  [moving]" : style.warning("  [not moving]") + describe_age(group);
  std::string text = fmt::format(
      "{:>8}  {}{}\n", group.count,
      printable(phrase_for_doing(group, group.count) + phrase_for_holder(group.waits_for)), state);
  const std::string names = style.faint(name_first_threads(group));
  const std::optional<Frame>& blame = group.blame;
  if (!blame) return text + labelled_line("", names, style);
  if (!with_stack)
    return text + labelled_line("", style.own_code("> " + describe_frame(*blame)) + "  " + names, style);
  const Blame place{own_frame_from(*group.stack), {}};
  return text + labelled_line("", names, style) +
         labelled_lines("", describe_stack(*group.stack, group.held_monitors, place, style), style);
}

// A pin has shown its stack already.
bool is_pinned(const Dump& dump, const Group& group) {
  const Verdict verdict = dump.diagnosis.verdict;
  return std::ranges::any_of(dump.pins, [&](const Event& pin) {
    return (verdict == Verdict::starved || verdict == Verdict::deadlocked ||
            blamed_frame(pin) == dump.worst().blame) &&
           std::ranges::count(group.threads, pin.thread.id, &ThreadName::id) != 0;
  });
}

}  // namespace

std::string describe_members(const Group& group) {
  std::vector<std::string> names;
  std::ranges::transform(group.threads, std::back_inserter(names), describe_thread);
  if (group.count > names.size()) names.push_back(fmt::format("and {} more", group.count - names.size()));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describe_groups(const Dump& dump, const Style& style, DumpParts parts) {
  constexpr std::size_t kMostGroups = 6;
  constexpr std::size_t kMostStacks = 2;
  const bool all = parts == DumpParts::all;
  std::string text;
  std::size_t shown = 0, stacks = 0;
  std::uint64_t idle = 0, others = 0;
  const auto causes = static_cast<std::size_t>(std::ranges::count(dump.groups, true, &Group::is_cause));
  for (const Group& group : dump.groups) {
    const bool has_room =
        group.is_cause ? shown < 2 * kMostGroups : shown + std::min(causes, kMostGroups / 2) < kMostGroups;
    if (!all && (!has_room || (group.idle && !group.is_cause))) {
      (group.idle ? idle : others) += group.count;
      continue;
    }
    ++shown;
    text += describe_group(
        group, all || (group.is_cause && !is_pinned(dump, group) && ++stacks <= kMostStacks), style);
  }
  std::vector<std::string> left_out;
  if (others > 0) left_out.push_back(fmt::format("{} more in other groups", others));
  if (idle > 0) left_out.push_back(fmt::format("{} that {} for work", idle, idle == 1 ? "waits" : "wait"));
  if (!left_out.empty())
    text += labelled_line("",
                          style.faint(fmt::format("{}{}; dump --all shows them", shown > 0 ? "... " : "",
                                                  fmt::join(left_out, ", and "))),
                          style);
  if (text.empty()) return text;
  return fmt::format(
      "{}, watched for {}\n{}\n",
      style.strong(descriptor_of(dump.diagnosis.runtime).has_tasks ? "Threads and tasks" : "Threads"),
      format_duration(dump.watched), text);
}

}  // namespace pintrace
