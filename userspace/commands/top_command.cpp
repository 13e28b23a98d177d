#include <sys/ioctl.h>

#include <clocale>

#include "commands/common_flags.hpp"
#include "commands/subcommands.hpp"
#include "commands/top/console.hpp"
#include "commands/trace_command.hpp"
#include "runtimes/list/all_runtimes.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Flags::Help kTopHelp{"pintrace top",
                               "Lists every JVM, event loop and program with probes, the worst first.",
                               R"(Usage: pintrace top [OPTIONS]
       pintrace top -p PID[,PID...] [OPTIONS])",
                               R"(Enter opens a process, and again a stack. ? lists the other keys.

Examples:
  sudo pintrace top                                 which service is it?
  sudo pintrace top --once                          one screen, for a ticket or a script
  sudo pintrace top --cgroup /system.slice          only these)"};

// Ends the trace once every process has a verdict with its sentence, unless it is to take a given time.
class OneScreen final : public top::HostWatch {
 public:
  OneScreen(Remote& remote, bool ends_by_itself) : remote_(remote), ends_by_itself_(ends_by_itself) {}

  void update(const Status& status) override {
    // A stall takes a second to count as one.
    constexpr Nanos kLeast = 2s, kMost = 15s;
    HostWatch::update(status);
    const auto is_judged = [](const ProcessOverview& process) {
      return process.status.verdict == Verdict::healthy || !process.sentence.empty();
    };
    const Nanos elapsed = status.so_far.elapsed;
    if (ends_by_itself_ && elapsed >= kLeast &&
        (elapsed >= kMost || std::ranges::all_of(snapshot().processes, is_judged)))
      remote_.stop();
  }

 private:
  Remote& remote_;
  bool ends_by_itself_;
};

TraceResult show_once(TraceOptions& options, FileOutput& output) {
  OneScreen watch(*options.remote, !options.duration);
  options.command_output_to_standard_error = true;
  TraceResult result = trace(options, all_runtimes(), watch, [&] { output.begin(); });
  winsize size{};
  const bool has_width = ioctl(output.fd(), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  output.write(
      top::plain_screen(watch.snapshot(), has_width ? std::optional<int>(size.ws_col) : std::nullopt));
  output.flush();
  return result;
}

TraceResult show_live(const TraceOptions& options, bool colour) {
  top::HostWatch watch;
  std::optional<top::Console> console;
  TraceResult result =
      trace(options, all_runtimes(), watch, [&] { console.emplace(watch, *options.remote, colour); });
  console.value().finish();
  return result;
}

}  // namespace

int run_top(Arguments arguments) {
  TraceOptions options;
  bool once = false;
  Flags flags(kTopHelp);
  flags.add_switch("--once", "Print one plain screen and exit (default without a terminal)", once);
  add_trace_flags(flags, options);
  add_verdict_flags(flags, options.patience);
  if (!flags.parse(arguments)) return 0;
  options.target.all |= options.target.pids.empty() && options.target.command.empty();
  check_target(flags, options.target);

  Remote remote;
  options.remote = &remote;
  options.monitoring = Monitoring::on_screen;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // as all our output is
  FileOutput output("");
  once |= isatty(STDIN_FILENO) == 0 || isatty(output.fd()) == 0;
  return exit_status_of(once ? show_once(options, output) : show_live(options, output.wants_colour()),
                        options.target);
}

}  // namespace pintrace
