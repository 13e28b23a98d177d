// Long runs, for scripts/test.sh --full.
#include "harness/tracing.hpp"

namespace {

using Soak = Tracing;

// The anonymous part, since the tracer's rings fill in as they are first used.
long resident_kib(const std::string& pid) {
  const std::string status = read_file("/proc/" + pid + "/status");
  return std::stol(status.substr(status.find("RssAnon:") + std::string_view("RssAnon:").size()));
}

long open_files(const std::string& pid) {
  return std::distance(std::filesystem::directory_iterator("/proc/" + pid + "/fd"), {});
}

TEST_F(Soak, AMillionClassUnloadsLeaveBothProcessesFlat) {
  Child tracer({PINTRACE, "--events", "pinned", "--threshold", "0", "-f", "json", "-o", "/dev/null", "--",
                SCENARIOS, "churn", "1000000", ALPHA_PLUGIN, BRAVO_PLUGIN});
  tracer.await_out("half");
  const std::string target = std::to_string(
      std::stoi(read_file("/proc/" + tracer.pid_text() + "/task/" + tracer.pid_text() + "/children")));
  const long target_before = resident_kib(target);
  const long tracer_before = resident_kib(tracer.pid_text());
  const long files_before = open_files(tracer.pid_text());
  tracer.send_line();
  tracer.await_out("done");

  // Half a million names alone would be 16 MiB. The tracer first has to catch up.
  constexpr long kSlackKib = 2048;
  EXPECT_LT(resident_kib(target), target_before + kSlackKib);
  await([&] { return resident_kib(tracer.pid_text()) < tracer_before + kSlackKib; });
  await([&] { return open_files(tracer.pid_text()) <= files_before; });
  EXPECT_EQ(tracer.finish(), 0);
  EXPECT_THAT(tracer.err(), HasSubstr("1010000 classes unloaded"));
}

}  // namespace
