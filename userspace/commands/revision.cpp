#include "commands/revision.hpp"

#include "analysis/culprit_finder.hpp"
#include "commands/common_flags.hpp"
#include "commands/values.hpp"

namespace pintrace {
namespace {

class Reviser final : public Relay {
 public:
  Reviser(EventSink& next, DebugFiles& debug_files, OwnCode& own)
      : Relay(next), debug_files_(debug_files), own_(own) {}

  void write(const Event& event) override {
    if (debug_files_.is_empty() && own_.is_empty()) return Relay::write(event);
    revised_ = event;
    debug_files_.name_frames(revised_);
    own_.apply(revised_.stack);
    revised_.advice.clear();  // it may have been about another frame
    Relay::write(revised_);
  }

 private:
  DebugFiles& debug_files_;
  OwnCode& own_;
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
  Reviser reviser(finder, debug_files_, own_);
  return read_recording(path, reviser, on_opened);
}

void Revision::finish() const {
  for (const std::string& warning : own_.warnings()) notice("warning: " + warning);
  debug_files_.check_use();
}

}  // namespace pintrace
