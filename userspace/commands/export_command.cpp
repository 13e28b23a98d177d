#include "base/caller.hpp"
#include "commands/common_flags.hpp"
#include "commands/revision.hpp"
#include "commands/subcommands.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace {
namespace {

constexpr Flags::Help kExportHelp{"pintrace export",
                                  "Writes a recording in any format that a live trace can have.",
                                  "Usage: pintrace export FILE [OPTIONS]   FILE may be - for standard input",
                                  R"(Examples:
  pintrace export app.rec -f json | jq .reason
  pintrace export app.rec -f jfr -o app.jfr
  pintrace export app.rec -f folded | flamegraph.pl >app.svg)"};

}  // namespace

int run_export(Arguments arguments) {
  std::vector<std::string> paths;
  FormatOptions format;
  std::string output_path;
  RevisionOptions revisions;
  Flags flags(kExportHelp);
  flags.add_files(paths);
  add_format_flags(flags, format);
  add_output_flag(flags, output_path);
  add_revision_flags(flags, revisions);
  if (!flags.parse(arguments)) return 0;
  if (paths.empty()) flags.refuse("name the recording to export");
  if (paths.size() > 1)
    flags.refuse("name one recording, or join several with: cat FILE... | pintrace export -");
  check_format(format);

  become_caller();  // nothing here needs more, and a debug file can name further files to open
  const std::string& path = paths.front();
  FileOutput output(output_path);
  if (output.overwrites(path)) flags.refuse("that would overwrite the recording; give --output another file");
  const auto writer = make_writer(format, output);
  Revision revision(revisions);
  const RecordingInfo info = revision.read(path, *writer, [&](const RecordingInfo&) { output.begin(); });
  for (const std::string& warning : info.warnings) notice("warning: " + warning);
  revision.finish();
  // Most formats cannot say that events were lost or a process went unwatched, so standard error does.
  if (has_gaps(info.summary) && (format.format != Format::text || !output.is_standard_output()))
    notice(describe_summary(info.summary));
  return 0;
}

}  // namespace pintrace
