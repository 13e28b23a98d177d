#include <array>
#include <string_view>

#include "base/error.hpp"
#include "base/output.hpp"
#include "commands/subcommands.hpp"

namespace pintrace {
namespace {

struct Subcommand {
  std::string_view name;
  int (*run)(Arguments);
};

constexpr auto kSubcommands = std::to_array<Subcommand>({{"dump", run_dump},
                                                         {"top", run_top},
                                                         {"record", run_record},
                                                         {"report", run_report},
                                                         {"export", run_export},
                                                         {"check", run_check},
                                                         {"serve", run_serve},
                                                         {"doctor", run_doctor}});

int dispatch(Arguments arguments) {
  for (const auto& [name, run] : kSubcommands) {
    if (!arguments.empty() && arguments.front() == name) return run(arguments.subspan(1));
  }
  return run_trace(arguments);
}

}  // namespace
}  // namespace pintrace

int main(int argc, char** argv) {
  using namespace pintrace;
  try {
    return dispatch({argv + 1, argv + argc});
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
