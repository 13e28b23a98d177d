#include "cli/trace_command.hpp"

#include "output/text_writer.hpp"

namespace pintrace {

int run_trace(TraceCommand command) {
  FileOutput output(command.output_path);
  const bool text = command.format.format == Format::text;
  command.trace.command_output_to_standard_error = !text && output.is_standard_output();
  command.trace.output_fd = output.fd();
  const auto writer = make_writer(command.format, output);
  const TraceResult result = trace(command.trace, *writer, [&] { output.begin(); });

  // Whoever is at the terminal learns of a loss, whatever the format and wherever it goes.
  if (!text || !output.is_standard_output()) notice(describe_summary(result.summary));
  const int status = result.command_status.value_or(0);
  const bool partly_blind = result.summary.skipped > 0 && !command.trace.target.all;
  return status == 0 && partly_blind ? static_cast<int>(ExitStatus::cannot_observe) : status;
}

}  // namespace pintrace
