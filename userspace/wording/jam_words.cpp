// The words for work that is stuck, waiting or contended.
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
      return fmt::format(": no {} is left that could give one back, so what was handed out may have leaked",
                         noun_for(last, telling));
    case Jam::End::nothing:
      break;
  }
  return {};
}

// "8 threads wait for monitor Ledger".
std::string tell_waiters(const Jam& jam, const Telling& telling) {
  const Link& first = telling.finding.chain.front();
  const ResourceView awaited = awaited_by(telling.scene, first.node);
  std::string text = fmt::format("{} {}", counted(jam.waiting, noun_for(first, telling)),
                                 phrase_for_doing(awaited, jam.waiting));
  if (telling.scene.cluster_of(first.node).purpose.use == Purpose::Use::polls)
    text += " in a loop that polls";
  const Stack& stack = telling.scene.stack_of(first.node);
  const std::string_view library =
      is_owned(awaited.kind) && !stack.frames.empty() ? library_of(stack, 0) : "";
  return library.empty() ? text : fmt::format("{} in {}", text, library);
}

// ", and none has moved in 12s". It adds the facts to the view.
std::string tell_stillness(const Jam& jam, Telling& telling) {
  const ProcessEvidence& evidence = *telling.facts.evidence;
  const Node first = telling.finding.chain.front().node;
  const Snapshot& snapshot = telling.scene.snapshot(first.process);
  const bool takes_turns = telling.finding.verdict == Verdict::contended;
  std::vector<std::string>& because = telling.view.because;
  because.push_back(fmt::format("In {} over {}, {}.", counted(evidence.snapshots.size(), "snapshot"),
                                format_duration(evidence.watched()),
                                takes_turns ? "the queue moved, and it was there in most of them"
                                : jam.is_busy
                                    ? "they were at work, and no answer went to those clients"
                                    : "neither they nor any thread that they wait for got further"));
  if (const Resource* pool = snapshot.resource_of(telling.scene.actor(first)); pool != nullptr && pool->lent)
    because.push_back(fmt::format("The pool has lent out {}{}.", *pool->lent,
                                  pool->capacity ? fmt::format(" of {}", *pool->capacity) : ""));
  const auto silence = silence_of(snapshot, telling.scene.cluster_of(first));
  if (silence)
    because.push_back(
        fmt::format("No byte has passed on their connections for {}.", format_duration(*silence)));
  if (takes_turns) return ", and take turns";
  if (jam.is_busy) return fmt::format(", and {} no answer out", jam.waiting == 1 ? "gets" : "get");
  if (silence > evidence.watched()) return ", which has been silent for " + format_duration(*silence);
  return fmt::format(", and {} in {}", jam.waiting == 1 ? "it has not moved" : "none has moved",
                     format_duration(jam.still_for));
}

// What makes it matter, unless that is a client or the waiters themselves.
std::string tell_what_is_owed(const Jam& jam, const Telling& telling) {
  switch (jam.owed) {
    case Jam::Owed::turn:
    case Jam::Owed::clients:
      break;
    case Jam::Owed::queued_work:
      if (jam.queue->overdue)
        return fmt::format("a timer of the same {} is {} overdue", jam.queue->name,
                           format_duration(*jam.queue->overdue));
      return fmt::format("{} {} for the same executor", counted(jam.queue->backlog, "task"),
                         jam.queue->backlog == 1 ? "queues" : "queue");
    case Jam::Owed::messages:
      return fmt::format("{} from {} lie unread", counted(jam.pile->unread, "byte"), jam.pile->peer);
    case Jam::Owed::shutdown:
      return "the process cannot exit";
    case Jam::Owed::kernel: {
      const Node first = telling.finding.chain.front().node;
      const std::string& function =
          telling.scene.snapshot(first.process).kernel_waits.at(telling.scene.actor(first).key);
      return fmt::format("the kernel has it in state D{}", function.empty() ? "" : ", in " + function);
    }
    case Jam::Owed::only_job:
      return "the process does nothing else";
    case Jam::Owed::nobody:
      return "nobody is seen to wait for that";
  }
  return {};
}

std::string tell_threads(const Jam& jam, Telling& telling) {
  if (telling.finding.chain.size() > 1) telling.view.chain = steps_of(jam, telling);
  std::string text = tell_waiters(jam, telling);
  telling.view.because.push_back(text + ".");
  text += tell_stillness(jam, telling);
  if (const std::string owed = tell_what_is_owed(jam, telling); !owed.empty()) {
    telling.view.because.push_back(capitalized(owed) + ".");
    text += ", while " + owed;
  }
  return fmt::format("{}{}; {} {}.", text, tell_end(jam, telling),
                     telling.finding.verdict == Verdict::waiting ? "look at" : "change", telling.line());
}

std::string tell_clients(const Jam& jam, Telling& telling) {
  const Port& port = *jam.demand->port;
  const PortView view = view_of(*jam.demand, telling.facts.evidence->watched(), /*has_finding=*/true);
  const std::string clients = view.waiting > 0
                                  ? phrase_for_clients(view)
                                  : fmt::format("Clients of {} have had next to no answer for {}",
                                                port.address, format_duration(jam.still_for));
  telling.view.because.push_back(clients + ".");
  telling.view.because.emplace_back(view.answers_others
                                        ? "Other clients of that port get answers."
                                        : "No other client of that port has had an answer lately.");
  const ProcessEvidence& evidence = *telling.facts.evidence;
  const std::vector<Limit>& limits = telling.scene.snapshot(telling.finding.process).limits;
  std::string text = clients;
  if (!limits.empty()) {
    telling.view.because.push_back(fmt::format("The process has reached {}.", phrase_for(limits.front())));
    text += fmt::format("{} the process has reached {}", view.unaccepted > 0 ? ", since" : ", and",
                        phrase_for(limits.front()));
  }
  if (!telling.finding.chain.empty()) return fmt::format("{}. {}", text, tell_threads(jam, telling));
  if (!limits.empty()) return text + "; find what uses it up, or raise it.";
  if (view.unaccepted > 0 && !evidence.workers.empty())
    return fmt::format("{}, and none of its workers accepts them; see why with: pintrace dump -p {}", text,
                       evidence.workers.front());
  return fmt::format(
      "{}, and {}.", text,
      view.unaccepted > 0 && !port.is_listened_to ? "no thread accepts connections there"
      : view.unaccepted > 0
          ? "the process does not get round to accepting them"
          : "no thread is seen to work for them, as when a callback or a future has been lost");
}

}  // namespace

std::string tell(const Jam& jam, Telling& telling) {
  return jam.owed == Jam::Owed::clients ? tell_clients(jam, telling) : tell_threads(jam, telling);
}

}  // namespace pintrace
