#include "system/process/command.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <tuple>

#include "base/caller.hpp"
#include "system/process/privileges.hpp"

namespace pintrace {
namespace {

// Everything is prepared before the fork, after which the child may not allocate.
struct Plan {
  std::vector<std::string> environment;
  std::optional<SudoCaller> user;

  void set(const std::string& assignment) {
    const std::string_view name = std::string_view(assignment).substr(0, assignment.find('=') + 1);
    std::erase_if(environment, [&](const std::string& old) { return old.starts_with(name); });
    environment.push_back(assignment);
  }
};

void plan_for_user(Plan& plan, const SudoCaller& user) {
  std::erase_if(plan.environment, [](const std::string& variable) { return variable.starts_with("SUDO_"); });
  if (user.name.empty()) return;
  plan.set("HOME=" + user.home);
  plan.set("USER=" + user.name);
  plan.set("LOGNAME=" + user.name);
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

bool prepare_child(const Command::Options& options, const Plan& plan) {
  const Inheritance& inherited = options.inheritance;
  setrlimit(RLIMIT_NOFILE, &inherited.open_files);
  std::signal(SIGPIPE, inherited.on_broken_pipe);
  pthread_sigmask(SIG_SETMASK, &inherited.blocked_signals, nullptr);
  withhold_capabilities();
  if (options.output_to_standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
  return !plan.user || (setgroups(plan.user->groups.size(), plan.user->groups.data()) == 0 &&
                        setgid(plan.user->gid) == 0 && setuid(plan.user->uid) == 0);
}

}  // namespace

Inheritance Inheritance::of_this_process() {
  Inheritance inheritance;
  struct sigaction action{};
  getrlimit(RLIMIT_NOFILE, &inheritance.open_files);
  pthread_sigmask(SIG_BLOCK, nullptr, &inheritance.blocked_signals);
  sigaction(SIGPIPE, nullptr, &action);
  inheritance.on_broken_pipe = action.sa_handler;
  return inheritance;
}

Command::Command(Options options) : program_(options.arguments.front()) {
  Plan plan;
  for (char** variable = environ; *variable != nullptr; ++variable) plan.environment.emplace_back(*variable);
  plan.set(options.extra_variable);
  plan.user = sudo_caller();
  if (plan.user) plan_for_user(plan, *plan.user);
  const std::vector<char*> arguments = pointers_to(options.arguments);
  const std::vector<char*> environment = pointers_to(plan.environment);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("open a socket");
  channel_ = Fd(ends[0]);
  const Fd child_end(ends[1]);
  // Capabilities from setcap clear this, and then not even we could read the child. Others still cannot read
  // us, unless they have all our capabilities.
  prctl(PR_SET_DUMPABLE, 1L);
  pid_ = fork();
  if (pid_ < 0) throw system_error("start " + program_);
  if (pid_ > 0) return;

  channel_ = Fd();
  char go = 0;
  std::ignore = read(child_end.get(), &go, 1);
  if (prepare_child(options, plan)) execvpe(arguments.front(), arguments.data(), environment.data());
  const int error = errno;
  send(child_end.get(), &error, sizeof error, MSG_NOSIGNAL);
  _exit(EXIT_FAILURE);
}

Command::~Command() {
  if (!channel_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Command::run() {
  int error = 0;
  send(channel_.get(), "g", 1, MSG_NOSIGNAL);
  if (read(channel_.get(), &error, sizeof error) > 0) {
    throw Error(fmt::format("cannot run {}: {}; check the command, or give its full path", program_,
                            std::generic_category().message(error)));
  }
  channel_ = Fd();
}

std::optional<int> Command::collect_status() const {
  constexpr int kKilledBySignal = 128;
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  return WIFSIGNALED(status) ? kKilledBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace pintrace
