// The words for work that is stuck or contended.
#include <fmt/core.h>

#include "analysis/frames/blame.hpp"
#include "base/text.hpp"
#include "wording/lists.hpp"
#include "wording/phrases.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

using Tie = Link::Tie;

std::string_view noun_for(const Link& link, const Telling& telling) {
  return telling.scene.actor(link.node).is_task ? "task" : "thread";
}

std::vector<Step> steps_of(const Jam& jam, const Telling& telling) {
  std::vector<Step> steps;
  for (const Link& link : telling.finding.chain) {
    const std::uint64_t count = link.tie == Tie::start ? jam.waiting
                                : link.tie == Tie::borrows
                                    ? telling.scene.cluster_of(link.node).members.size()
                                    : 1;
    const std::string who = link.tie == Tie::start ? counted(count, noun_for(link, telling))
                            : link.tie == Tie::borrows
                                ? counted(count, noun_for(link, telling)) + " that got past that"
                                : telling.name(link.node);
    const ResourceView awaited = awaited_by(telling.scene, link.node);
    // Each of many may wait for a lock of its own.
    const bool is_one_thing = count == 1 || telling.scene.cluster_of(link.node).resource != 0;
    steps.push_back(telling.step(link, fmt::format("{} {}{}", who, phrase_for_doing(awaited, count),
                                                   is_one_thing ? phrase_for_holder(awaited) : "")));
  }
  return steps;
}

std::string tell_end(const Jam& jam, const Telling& telling) {
  const std::vector<Link>& chain = telling.finding.chain;
  const Link& last = chain.back();
  const ResourceView awaited = awaited_by(telling.scene, last.node);
  const std::size_t count = telling.scene.cluster_of(last.node).members.size();
  switch (jam.end) {
    case Jam::End::ended_holder:
      return fmt::format(": {} ended without letting go", phrase_for(awaited.holder.value_or(ThreadName())));
    case Jam::End::second_borrow:
      return fmt::format(": {} of them {} one already", count, count == 1 ? "has" : "have");
    case Jam::End::borrowers:
      return fmt::format(": {} that got past {}", count, phrase_for_doing(awaited, count));
    case Jam::End::blocker:
      return fmt::format("{} {}, which {}",
                         chain.size() > 2         ? ": at the chain's end is"
                         : last.tie == Tie::holds ? ": its holder is"
                                                  : ": it depends on",
                         telling.name(last.node), phrase_for_doing(awaited, 1));
    case Jam::End::leak:
      return fmt::format(": no {} is past that line, so what was handed out may have leaked",
                         noun_for(last, telling));
    case Jam::End::nothing:
      break;
  }
  return {};
}

}  // namespace

std::string tell(const Jam& jam, Telling& telling) {
  const Link& first = telling.finding.chain.front();
  if (telling.finding.chain.size() > 1) telling.view.chain = steps_of(jam, telling);
  const ResourceView awaited = awaited_by(telling.scene, first.node);
  std::string text = fmt::format("{} {}", counted(jam.waiting, noun_for(first, telling)),
                                 phrase_for_doing(awaited, jam.waiting));
  if (awaited.kind == WaitKind::sleep) text += " in a loop that polls";
  if (const Stack& stack = telling.scene.stack_of(first.node);
      is_owned(awaited.kind) && !stack.frames.empty()) {
    if (const std::string_view library = library_of(stack, 0); !library.empty())
      text += fmt::format(" in {}", library);
  }

  const ProcessEvidence& evidence = *telling.facts.evidence;
  const Nanos watched = evidence.watched();
  const auto silence =
      silence_of(telling.scene.snapshot(first.node.process), telling.scene.cluster_of(first.node));
  const bool is_stuck = telling.finding.verdict == Verdict::stuck;
  std::vector<std::string>& because = telling.view.because;
  because.push_back(text + ".");
  because.push_back(fmt::format("In {} over {}, {}.", counted(evidence.snapshots.size(), "snapshot"),
                                format_duration(watched),
                                is_stuck ? "neither they nor any thread that they wait for got further"
                                         : "the queue moved, and it was there in most of them"));
  if (silence)
    because.push_back(
        fmt::format("No byte has passed on their connections for {}.", format_duration(*silence)));
  if (jam.has_backlog) because.emplace_back("Tasks wait in the queue of their executor.");

  if (!is_stuck) {
    text += ", and take turns";
  } else if (silence > watched) {
    text += ", which has been silent for " + format_duration(*silence);
  } else {
    text += fmt::format(", and {} in {}", jam.waiting == 1 ? "it has not moved" : "none has moved",
                        format_duration(watched));
  }
  if (jam.has_backlog) text += ", while tasks queue for the same executor";
  return fmt::format("{}{}; change {}.", text, tell_end(jam, telling), telling.line());
}

}  // namespace pintrace
