#include "wording/telling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/events/advice.hpp"
#include "analysis/frames/blame.hpp"
#include "analysis/frames/short_name.hpp"
#include "base/text.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"

namespace pintrace {
namespace {

// What the line to change has to do with the pin.
std::string relation_to(const Event& pin, const Blame& blame) {
  if (!blame.pinned_by) return {};
  const Pinner& pinner = *blame.pinned_by;
  const std::string holds = pinner.monitor != nullptr ? "holds monitor " + pinner.monitor->class_name : "";
  if (pinner.depth == blame.depth) return holds.empty() ? "" : ", which " + holds;
  const std::string_view library = library_of(*pin.stack, pinner.depth);
  return fmt::format(", where {}{} {}", short_name(pin.stack->frames[pinner.depth]),
                     library.empty() ? "" : fmt::format(" ({})", library), holds.empty() ? "pins" : holds);
}

// A shared helper may be right to block, and its caller wrong to be on a loop.
std::string callback_of(const Event& hold, const Blame& blame) {
  if (!descriptor_of(hold.scheduler).is_loop || hold.operation == Operation::gil || !blame.depth) return {};
  const std::vector<Frame>& frames = hold.stack->frames;
  const Frame* callback = nullptr;
  for (const Frame& frame : std::span(frames).subspan(*blame.depth)) {
    if (frame.origin != FrameOrigin::own) break;
    const Frame& inner = callback != nullptr ? *callback : frames[*blame.depth];
    // A bridge method has the name of the one that it calls.
    if (frame.function != inner.function && frame.line > 0) callback = &frame;
  }
  return callback != nullptr ? fmt::format(", which {} runs on the loop", phrase_for(*callback)) : "";
}

std::string_view lack_of_carrier(const Actor& actor) {
  return actor.is_task ? "needs that loop to go on" : "is runnable but has no carrier";
}

std::string advice_in(const Telling& telling) {
  const Finding& finding = telling.finding;
  switch (finding.advice) {
    case Advice::none:
      break;
    case Advice::of_hold:
      return advice_on(*finding.advised_hold);
    case Advice::lock_order:
      return std::string(kLockOrderAdvice);
    case Advice::wait_under_lock:
      return "It waits for work that needs a lock which it holds: let go of the lock before it waits.";
    case Advice::own_loop:
      return "A loop cannot run a task while it waits for it: go on in a listener or a callback, and do not "
             "wait.";
    case Advice::suspended_holder:
      return std::string(descriptor_of(finding.schedulers->kind).advice_on_suspended_holder);
    case Advice::ended_holder:
      return "A thread has ended with the lock held: unlock it on every path, as in a finally block.";
    case Advice::second_borrow:
      return "These threads take a second one while they have the first, so under load none is left: pass "
             "the first one on, or give it back before.";
    case Advice::let_go_first:
      return fmt::format(
          "The others wait for as long as the holder does: let go before that wait, or do it {}.",
          telling.scene.actor(finding.chain.back().node).is_task ? "in another task" : "on another thread");
    case Advice::silent_peer:
      return "The peer does not answer: look at it, and give the call a timeout, so that it cannot keep "
             "every "
             "thread.";
    case Advice::full_heap:
      return std::string(descriptor_of(telling.facts.evidence->runtime).advice_on_full_heap);
  }
  return {};
}

// The start and the end of a long chain tell the story.
void abridge(std::vector<Step>& chain) {
  constexpr std::ptrdiff_t kAtStart = 6, kAtEnd = 5;
  const std::ptrdiff_t between = std::ssize(chain) - kAtStart - kAtEnd;
  if (between < 2) return;
  Step& gap = chain[kAtStart];
  gap.text = fmt::format("{} more wait in the same way, each for the next", between);
  gap.frame.reset();
  chain.erase(chain.begin() + kAtStart + 1, chain.end() - kAtEnd);
}

}  // namespace

ThreadName name_in(const Scene& scene, Node node) {
  return scene.snapshot(node.process).name_of(scene.actor(node));
}

ResourceView awaited_by(const Scene& scene, Node node) {
  const Actor& actor = scene.actor(node);
  const Purpose& purpose = scene.cluster_of(node).purpose;
  ResourceView view{.kind = purpose.kind, .name = purpose.name, .holder = {}, .next_in_line = {}};
  const Resource* resource = scene.snapshot(node.process).resource_of(actor);
  if (resource == nullptr || purpose.kind != actor.kind || actor.kind == WaitKind::carrier) return view;
  view = {resource->kind,
          resource->name,
          is_owned(resource->kind) ? actor.resource : 0,
          resource->ended_holder,
          {},
          resource->ended_holder.has_value(),
          resource->is_queued};
  if (const auto holder = scene.graph().holder_for(node)) view.holder = name_in(scene, *holder);
  if (const auto next = scene.graph().next_in_line_for(node)) view.next_in_line = name_in(scene, *next);
  return view;
}

std::string Telling::name(Node node) const { return phrase_for(name_in(scene, node)); }

std::string Telling::line() const {
  const auto& [frame, hold, actor] = finding.line;
  if (!frame) return actor ? "the code of " + name(*actor) : "an unknown place";
  if (hold == nullptr) return phrase_for(*frame);
  const Blame blame = blame_of(*hold);
  return phrase_for(*frame) + relation_to(*hold, blame) + callback_of(*hold, blame);
}

std::string Telling::carriers(std::uint32_t count) const {
  const SchedulerDescriptor& scheduler = descriptor_of(finding.schedulers->kind);
  const std::string_view noun = scheduler.nouns().carrier;
  const std::uint32_t all =
      scheduler.is_loop ? facts.schedulers.carriers_of(finding.schedulers->kind) : count;
  if (count < all) return fmt::format("{} of {} {}s", count, all, noun);
  if (all == 1) return fmt::format("The {}{}", scheduler.is_loop ? "" : "only ", noun);
  return all == 2 ? fmt::format("Both {}s", noun) : fmt::format("All {} {}s", all, noun);
}

std::string Telling::held_share() const {
  const Occupancy& occupancy = finding.schedulers->occupancy;
  return fmt::format("{}% of the last {}", 100 * occupancy.held / std::max(occupancy.capacity, Nanos(1)),
                     format_duration(occupancy.span));
}

Step Telling::step(const Link& link, std::string text) const {
  const ProcessEvidence& process = *all_facts[link.node.process].evidence;
  const Position position = position_of(all_facts, scene, link.node);
  const auto depth = own_frame_from(*position.stack);
  return {std::move(text), depth ? std::optional(position.stack->frames[*depth]) : std::nullopt, process.pid,
          process.name, link.inferred};
}

std::string Telling::wait_of(const Link& link) const {
  if (link.wait == Link::Wait::carrier)
    return fmt::format("{} {}", name(link.node), lack_of_carrier(scene.actor(link.node)));
  const ResourceView awaited = awaited_by(scene, link.node);
  return fmt::format("{} waits for {}{}", name(link.node), phrase_for(awaited), phrase_for_holder(awaited));
}

std::vector<Step> Telling::steps_of_owners() const {
  std::vector<Step> steps;
  for (const Link& link : finding.chain) {
    if (link.wait != Link::Wait::none) steps.push_back(step(link, wait_of(link)));
  }
  return steps;
}

std::string Telling::summary_of_owners() const {
  const Link &first = finding.chain.front(), &last = finding.chain.back();
  const auto waits = std::ranges::count(finding.chain, Link::Wait::resource, &Link::wait);
  std::string text = wait_of(first);
  if (waits > 1) {
    text = fmt::format(
        "{} waits, in {} steps, for {}", name(first.node), waits,
        last.wait == Link::Wait::resource ? phrase_for(awaited_by(scene, last.node)) : name(last.node));
  }
  if (waits > 0 && last.wait == Link::Wait::carrier)
    text += fmt::format(", which {}", lack_of_carrier(scene.actor(last.node)));
  return text;
}

FindingView view_of(const Finding& finding, std::span<const ProcessFacts> facts, bool is_worst) {
  Telling telling(finding, facts, is_worst);
  FindingView& view = telling.view;
  view.sentence = std::visit([&](const auto& detail) { return tell(detail, telling); }, finding.detail);
  view.blame = finding.line.frame;
  view.advice = advice_in(telling);
  abridge(view.chain);
  return std::move(view);
}

}  // namespace pintrace
