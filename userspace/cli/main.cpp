#include <exception>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  using namespace pintrace;
  try {
    auto command = parse_command_line({argv, static_cast<std::size_t>(argc)});
    return command ? run_trace(std::move(*command)) : 0;
  } catch (const OutputClosed&) {
    return 0;
  } catch (const Error& error) {
    notice(error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    notice(error.what());
    return static_cast<int>(ExitStatus::cannot_observe);
  }
}
