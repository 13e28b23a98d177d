// What report, export and dump --load do to a recording's events and evidence before they use them.
#pragma once

#include "analysis/frames/own_code.hpp"
#include "analysis/gate/patience.hpp"
#include "commands/debug_files.hpp"
#include "commands/flags.hpp"
#include "formats/recording/reader.hpp"

namespace pintrace {

struct RevisionOptions {
  std::vector<NamePattern> own;
  std::vector<std::string> debug_files;
  Patience patience;
};

void add_revision_flags(Flags& flags, RevisionOptions& options);

// Names the frames of stripped programs, applies --own, --allow and --stuck-after, and finds the culprits.
class Revision {
 public:
  // Throws a usage error for a debug file that cannot be used.
  explicit Revision(const RevisionOptions& options)
      : own_(options.own), debug_files_(options.debug_files), patience_(options.patience) {}

  // As read_recording.
  RecordingInfo read(const std::string& path, EventSink& sink,
                     const std::function<void(const RecordingInfo&)>& on_opened);
  // After the last recording: warns of patterns that matched nothing, and throws if a debug file did.
  void finish() const;

 private:
  OwnCode own_;
  DebugFiles debug_files_;
  Patience patience_;
};

}  // namespace pintrace
