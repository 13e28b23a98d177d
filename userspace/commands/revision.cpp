#include "commands/revision.hpp"

#include "analysis/events/culprit_finder.hpp"
#include "commands/common_flags.hpp"
#include "commands/values.hpp"
#include "model/evidence.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace {
namespace {

class Reviser final : public Relay {
 public:
  Reviser(EventSink& next, DebugFiles& debug_files, OwnCode& own, Patience& patience)
      : Relay(next), debug_files_(debug_files), own_(own), patience_(patience) {}

  void write(const Event& event) override {
    if (debug_files_.is_empty() && own_.is_empty()) return Relay::write(event);
    revised_ = event;
    revise(revised_);
    Relay::write(revised_);
  }

  void diagnose(const Dump& dump) override {
    const bool is_same =
        debug_files_.is_empty() && own_.is_empty() && patience_.allowed.is_empty() && !patience_.stuck_after;
    if (!dump.evidence || is_same) return Relay::diagnose(dump);
    const auto evidence = std::make_shared<Evidence>(*dump.evidence);
    for (ProcessEvidence& process : evidence->processes) {
      process.stuck_after = patience_.stuck_after.value_or(process.stuck_after);
      for (Event& event : process.open_holds) revise(event);
      for (Event& event : process.recent_events) revise(event);
      for (Snapshot& snapshot : process.snapshots) {
        name_frames(snapshot, process.runtime);
        own_.apply(snapshot);
        patience_.allowed.apply(snapshot);
      }
    }
    Relay::diagnose(make_dump(evidence));
  }

 private:
  void revise(Event& event) {
    debug_files_.name_frames(event);
    own_.apply(event.stack);
  }

  // A frame may become several, so the depths of the monitors change too.
  std::shared_ptr<const Stack> name_frames(const Place& place, std::vector<HeldMonitor>& monitors,
                                           RuntimeKind runtime) {
    Event there;
    there.runtime = runtime;
    there.stack = place.stack;
    there.held_monitors = std::move(monitors);
    debug_files_.name_frames(there);
    monitors = std::move(there.held_monitors);
    return there.stack;
  }

  void name_frames(Snapshot& snapshot, RuntimeKind runtime) {
    for (const Actor& actor : snapshot.actors) {
      if (const auto held = snapshot.monitors.find(actor.key); held != snapshot.monitors.end())
        name_frames(*snapshot.places[actor.place], held->second, runtime);
    }
    for (std::shared_ptr<const Place>& place : snapshot.places) {
      Place named = *place;
      named.stack = name_frames(*place, named.monitors, runtime);
      if (named.stack->frames != place->stack->frames)
        place = std::make_shared<const Place>(std::move(named));
    }
  }

  DebugFiles& debug_files_;
  OwnCode& own_;
  Patience& patience_;
  Event revised_;
};

}  // namespace

void add_revision_flags(Flags& flags, RevisionOptions& options) {
  add_own_flag(flags, options.own);
  flags.add_list("--debug-file", "FILE",
                 "Name a stripped program's frames with its unstripped or .debug file",
                 [&](const std::string& list) { options.debug_files = values_in(list); });
}

RecordingInfo Revision::read(const std::string& path, EventSink& sink,
                             const std::function<void(const RecordingInfo&)>& on_opened) {
  CulpritFinder finder(sink);
  Reviser reviser(finder, debug_files_, own_, patience_);
  return read_recording(path, reviser, on_opened);
}

void Revision::finish() const {
  for (const std::string& warning : own_.warnings()) notice("warning: " + warning);
  debug_files_.check_use();
}

}  // namespace pintrace
