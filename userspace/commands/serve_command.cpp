#include "commands/common_flags.hpp"
#include "commands/record_command.hpp"
#include "commands/serve/service.hpp"
#include "commands/subcommands.hpp"
#include "commands/trace_command.hpp"
#include "commands/values.hpp"
#include "formats/text/text_writer.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

constexpr std::uint64_t kDefaultRecordingSize = std::uint64_t{100} * 1024 * 1024;

constexpr Flags::Help kServeHelp{"pintrace serve",
                                 "Keeps watching, and serves Prometheus metrics and a pprof profile.",
                                 R"(Usage: pintrace serve -a [OPTIONS]
       pintrace serve -p PID[,PID...] [OPTIONS]
       pintrace serve [OPTIONS] -- COMMAND...)",
                                 R"(Examples:
  sudo pintrace serve -a                                     then: curl localhost:9464/metrics
  sudo pintrace serve -a --listen :9464                      for a Prometheus on another host
  sudo pintrace serve -a --record pins.rec --dump-dir dumps  keep the evidence too
  go tool pprof -top http://localhost:9464/debug/pprof/pins  the last few minutes)"};

Flags::Store store_path(std::string& path) {
  return [&path](const std::string& text) {
    if (text.empty() || text == "-") throw Error("give a path in the file system", ExitStatus::usage);
    path = text;
  };
}

}  // namespace

int run_serve(Arguments arguments) {
  TraceOptions options;
  ServeOptions serve;
  ArchiveOptions& archive = serve.archive;
  std::optional<std::size_t> most_dumps;
  Flags flags(kServeHelp);
  flags.add_value("--listen", "ADDRESS", "Serve here; port 0 takes a free one (default: 127.0.0.1:9464)",
                  [&](const std::string& text) { serve.listen = parse_listen_address(text); });
  flags.add_value("--record", "FILE", "Keep a rolling recording, of 100MiB unless --max-size is given",
                  store_path(archive.recording));
  add_limit_flags(flags, archive.limits);
  flags.add_value("--dump-dir", "FOLDER", "Save a dump here when a process is no longer healthy",
                  store_path(archive.dumps.folder));
  flags.add_value("--max-dumps", "COUNT", "Keep only so many, the worst and newest (default: 100)",
                  [&](const std::string& text) { most_dumps = count_of_at_least(1, text); });
  add_trace_flags(flags, options);
  add_verdict_flags(flags, options.patience);
  if (!flags.parse(arguments)) return 0;
  check_target(flags, options.target);
  if (archive.limits.any() && archive.recording.empty())
    flags.refuse("--max-size and --max-age limit a recording, so add --record FILE");
  if (most_dumps && archive.dumps.folder.empty()) flags.refuse("--max-dumps needs --dump-dir FOLDER");
  archive.limits.max_size = archive.limits.max_size.value_or(kDefaultRecordingSize);
  archive.dumps.most = most_dumps.value_or(archive.dumps.most);

  options.monitoring = Monitoring::every_verdict;
  Service service(serve);
  const TraceResult result = trace(options, all_runtimes(), service, [&] { service.begin(); });
  notice(describe_summary(result.summary));
  return exit_status_of(result, options.target);
}

}  // namespace pintrace
