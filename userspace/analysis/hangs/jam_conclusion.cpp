// The sentence for work that is stuck or contended.
#include <fmt/core.h>

#include "analysis/blame.hpp"
#include "analysis/hangs/conclusion.hpp"
#include "analysis/hangs/motion.hpp"
#include "analysis/hangs/wording.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

// The depth at which a thread has taken what the others wait for. A lock keeps no record of that, but its
// waiters stand in the function that takes it.
std::size_t depth_of_taking(const Group& holder, const Group& waiting) {
  const Resource& owned = waiting.waits_for;
  std::optional<std::size_t> found;
  for (const HeldMonitor& held : holder.held_monitors) {
    if (owned.kind != WaitKind::monitor || held.depth < 0 || held.class_name != owned.name) continue;
    found = held.depth;
    if (held.address == owned.address) break;
  }
  return found ? *found : shared_depth(*holder.stack, *waiting.stack).value_or(0);
}

class JamTeller {
 public:
  JamTeller(Dump& dump, const JamEvidence& jam)
      : dump_(dump), jam_(jam), is_stuck_(dump.diagnosis.verdict == Verdict::stuck) {}

  std::string sentence() {
    if (jam_.chain.size() > 1) add_steps();
    find_blame();
    advise();
    const Group& first = group(0);
    std::string text =
        fmt::format("{} {}", counted(jam_.waiting, noun_for(0)), phrase_for_doing(first, jam_.waiting));
    if (first.waits_for.kind == WaitKind::sleep) text += " in a loop that polls";
    if (is_owned(first.waits_for.kind) && !first.stack->frames.empty()) {
      if (const std::string_view library = library_of(*first.stack, 0); !library.empty())
        text += fmt::format(" in {}", library);
    }
    if (!is_stuck_) {
      text += ", and take turns";
    } else if (first.silence && *first.silence > dump_.watched) {
      text += ", which has been silent for " + format_duration(*first.silence);
    } else {
      text += fmt::format(", and {} in {}", jam_.waiting == 1 ? "it has not moved" : "none has moved",
                          format_duration(dump_.watched));
    }
    if (jam_.has_backlog) text += ", while tasks queue for the same executor";
    return fmt::format(
        "{}{}; change {}.", text, cause(),
        dump_.blame ? phrase_for(*dump_.blame) : "the code of " + phrase_for(first.threads.at(0)));
  }

 private:
  [[nodiscard]] Group& group(std::size_t link) const { return dump_.groups.at(jam_.chain.at(link).group); }
  [[nodiscard]] Group& last() const { return group(jam_.chain.size() - 1); }
  [[nodiscard]] std::string_view noun_for(std::size_t link) const {
    return jam_.chain.at(link).is_task ? "task" : "thread";
  }
  [[nodiscard]] Tie last_tie() const { return jam_.chain.back().tie; }
  [[nodiscard]] bool borrows_twice() const {
    return last_tie() == Tie::is_past && last().waits_for.kind == group(0).waits_for.kind &&
           last().waits_for.name == group(0).waits_for.name;
  }

  void add_steps() {
    for (std::size_t link = 0; link < jam_.chain.size(); ++link) {
      const Group& at = group(link);
      const Tie tie = jam_.chain[link].tie;
      const std::uint64_t count = tie == Tie::start ? jam_.waiting : tie == Tie::is_past ? at.count : 1;
      const std::string who = tie == Tie::start     ? counted(count, noun_for(link))
                              : tie == Tie::is_past ? counted(count, noun_for(link)) + " that got past that"
                                                    : phrase_for(at.threads.at(0));
      dump_.chain.push_back(
          {fmt::format("{} {}{}", who, phrase_for_doing(at, count), phrase_for_holder(at.waits_for)),
           blame_of(at)});
    }
  }

  // A holder that is running has no stack, so then the line is where the others wait for it.
  void find_blame() {
    std::size_t link = jam_.chain.size() - 1;
    while (link > 0 && group(link).stack->frames.empty()) --link;
    Group& cause = group(link);
    cause.is_cause = true;
    const std::size_t from = jam_.chain[link].tie == Tie::holds ? depth_of_taking(cause, group(link - 1)) : 0;
    if (const auto depth = own_frame_from(*cause.stack, from)) dump_.blame = cause.stack->frames[*depth];
  }

  [[nodiscard]] std::string cause() const {
    const Group& end = last();
    if (end.waits_for.holder_has_ended)
      return fmt::format(": {} ended without letting go", phrase_for(*end.waits_for.holder));
    if (borrows_twice())
      return fmt::format(": {} of them {} one already", end.count, end.count == 1 ? "has" : "have");
    if (last_tie() == Tie::is_past)
      return fmt::format(": {} that got past {}", end.count, phrase_for_doing(end, end.count));
    if (last_tie() != Tie::start) {
      return fmt::format("{} {}, which {}",
                         jam_.chain.size() > 2      ? ": at the chain's end is"
                         : last_tie() == Tie::holds ? ": its holder is"
                                                    : ": it depends on",
                         phrase_for(end.threads.at(0)), phrase_for_doing(end, 1));
    }
    const WaitKind kind = end.waits_for.kind;
    if (is_stuck_ && !jam_.has_backlog && (kind == WaitKind::pool || kind == WaitKind::semaphore) &&
        dump_.blame && dump_.blame->line > 0)
      return fmt::format(": no {} is past that line, so what was handed out may have leaked", noun_for(0));
    return {};
  }

  void advise() {
    const Group& end = last();
    const WaitKind kind = end.waits_for.kind;
    if (end.waits_for.holder_has_ended) {
      dump_.advice = "A thread has ended with the lock held: unlock it on every path, as in a finally block.";
    } else if (borrows_twice()) {
      dump_.advice =
          "These threads take a second one while they have the first, so under load none is left: pass the "
          "first one on, or give it back before.";
    } else if (last_tie() == Tie::holds && kind != WaitKind::running && kind != WaitKind::carrier &&
               kind != WaitKind::unknown && kind != WaitKind::runtime &&
               is_owned(group(jam_.chain.size() - 2).waits_for.kind) &&
               group(jam_.chain.size() - 2).waits_for.kind != WaitKind::class_init) {
      dump_.advice =
          fmt::format("The others wait for as long as the holder does: let go before that wait, or do it {}.",
                      jam_.chain.back().is_task ? "in another task" : "on another thread");
    } else if (is_stuck_ && kind == WaitKind::socket && !jam_.is_timed &&
               end.waits_for.name.starts_with("tcp")) {
      dump_.advice =
          "The peer does not answer: look at it, and give the call a timeout, so that it cannot keep every "
          "thread.";
    }
  }

  Dump& dump_;
  const JamEvidence& jam_;
  bool is_stuck_;
};

}  // namespace

std::string conclude_jam(Dump& dump, const JamEvidence& jam) { return JamTeller(dump, jam).sentence(); }

}  // namespace pintrace
