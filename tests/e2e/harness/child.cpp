#include "child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

#include "support/await.hpp"

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Scratch::Scratch() {
  unsetenv(
      "SUDO_UID");  // the tests may run under sudo, which must affect neither their files nor their children
  std::string pattern = std::filesystem::temp_directory_path() / "pintrace-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw pintrace::system_error("make a folder");
  path_ = pattern;
  std::filesystem::permissions(path_, std::filesystem::perms::all | std::filesystem::perms::sticky_bit);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Child::Child(const Words& command) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  input_ = pintrace::Fd(ends[0]);
  const pintrace::Fd its_input(ends[1]);
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, its_input.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (files_ / "out").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (files_ / "err").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  const int error = posix_spawnp(&pid_, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw pintrace::system_error("run " + command.front(), error);
}

Child::~Child() {
  if (status_) return;
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::await_text(const std::string& file, const std::string& text) {
  const auto found = [&] { return read_file(files_ / file).find(text) != std::string::npos; };
  await([&] { return has_ended() || found(); });
  if (!found()) throw std::runtime_error("the process ended without writing '" + text + "': " + err());
}

void Child::send_line(const std::string& text) const {
  send(input_.get(), (text + "\n").data(), text.size() + 1, MSG_NOSIGNAL);
}

void Child::signal(int number) const {
  if (!status_) kill(pid_, number);
}

void Child::suspend() const {
  signal(SIGSTOP);
  siginfo_t change{};
  waitid(P_PID, static_cast<id_t>(pid_), &change, WSTOPPED | WEXITED | WNOWAIT);
}

bool Child::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_.has_value();
}

int Child::finish() {
  input_ = {};
  await([&] { return has_ended(); });
  return status_.value_or(-1);
}

std::string run(const Words& command) {
  Child child(command);
  if (child.finish() != 0) throw std::runtime_error(command.front() + " failed: " + child.err());
  return child.out();
}
