#include "production.hpp"

#include <sys/syscall.h>

#include <iterator>
#include <sstream>

namespace {

Words split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

void await_sleep(const Child& process) {
  await([&] {
    return split(read_file("/proc/" + process.pid_text() + "/syscall")).at(0) ==
           std::to_string(SYS_clock_nanosleep);
  });
}

std::string child_of(const std::string& pid, int generations) {
  if (generations == 0) return pid;
  return child_of(split(read_file("/proc/" + pid + "/task/" + pid + "/children")).at(0), generations - 1);
}

Words status_of(const std::string& pid, const std::string& field) {
  for (const std::string& line : lines_of(read_file("/proc/" + pid + "/status"))) {
    if (line.starts_with(field + ":")) return split(line.substr(field.size() + 1));
  }
  return {};
}

std::string copy_to(const std::string& from, const std::filesystem::path& to) {
  std::filesystem::create_directories(to.parent_path());
  std::filesystem::copy_file(from, to);
  return to;
}

void compile_plain_c(const Words& compiler, const std::string& output) {
  const std::string sources = SOURCE_DIR "/tests/e2e/targets/";
  run(compiler + Words{"-g", "-o", output, "-I", sources + "../../../runtime/include",
                       sources + "plain_fibers.c", sources + "plain_main.c"});
}

Words in_container(const std::string& image, bool own_pids) {
  const std::string script = SOURCE_DIR "/tests/e2e/production/support/container.sh";
  return Words{"unshare", "--mount"} + (own_pids ? Words{"--pid", "--kill-child"} : Words{}) +
         Words{script, image};
}

Words as_user(int uid, const Words& capabilities) {
  std::string list = "-all";
  for (const std::string& capability : capabilities) list += ",+" + capability;
  const std::string id = std::to_string(uid);
  return {"setpriv",
          "--reuid",
          id,
          "--regid",
          id,
          "--clear-groups",
          "--inh-caps=" + list,
          "--ambient-caps=" + list};
}

TracerVia::TracerVia(const Words& pintrace, const Words& options)
    : Child(judging_command({}, pintrace) + Words{"-f", "json"} + kAllPins + options) {
  await_err("pintrace: tracing");
}

Trace TracerVia::result() {
  EXPECT_EQ(finish(), 0) << err();
  Words messages = lines_of(err());
  std::erase_if(messages, [](const std::string& line) { return !line.starts_with("pintrace: "); });
  // A program that we have not launched does not wait for its probes.
  const auto late = std::erase_if(
      messages, [](const std::string& line) { return line.starts_with("pintrace: attached too late"); });
  EXPECT_THAT(messages,
              ElementsAre(HasSubstr("tracing"), HasSubstr(late > 0 ? "Attached too late" : "nothing lost")));
  Trace trace(out());
  EXPECT_EQ(trace.summary["lost"], 0);
  return trace;
}

void expect_refusal(const Words& command, const std::string& cause) {
  SCOPED_TRACE(testing::PrintToString(command));
  Child child(command);
  EXPECT_EQ(child.finish(), 3);
  EXPECT_THAT(child.err(), AllOf(HasSubstr(cause), Not(HasSubstr("pintrace: tracing pid"))));
  EXPECT_EQ(child.out(), "");
}

Words doctor(const Words& pintrace, int expected_status, const Words& options) {
  Child child(pintrace + Words{"doctor"} + options);
  EXPECT_EQ(child.finish(), expected_status) << child.out() << child.err();
  std::string text = child.out();
  text.erase(
      std::ranges::unique(text, [](char left, char right) { return left == ' ' && right == ' '; }).begin(),
      text.end());
  return lines_of(text);
}

void OrdinaryUsers::SetUp() {
  Tracing::SetUp();
  if (IsSkipped() || HasFailure()) return;
  run({"objcopy", "--strip-debug", PINTRACE, scratch / "pintrace"});
  copy_to(SCENARIOS, scenarios);
}

Words OrdinaryUsers::pintrace_with(const Words& capabilities) const {
  return as_user(kOperator, capabilities) + Words{scratch / "pintrace"};
}

void OrdinaryUsers::expect_to_see_a_hang(const Words& pintrace, int owner) const {
  Child target(as_user(owner) + Words{scenarios, "stuck"});
  target.await_out("pinned");
  const Trace trace = TracerVia(pintrace, {"-d", "1ms", "-p", target.pid_text()}).result();
  EXPECT_THAT(functions_of(trace.events.at(0)), Contains("stuck_here"));
}

void OrdinaryUsers::expect_to_refuse_a_hang(const Words& pintrace, int owner,
                                            const std::string& cause) const {
  Child target(as_user(owner) + Words{scenarios, "stuck"});
  target.await_out("pinned");
  expect_refusal(pintrace + Words{"-d", "1ms", "-p", target.pid_text()}, cause);
}
