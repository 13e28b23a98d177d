#include "base/caller.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <sstream>
#include <string_view>

#include "base/error.hpp"

namespace pintrace {
namespace {

// Throws if the value is malformed, since we would otherwise act as root.
unsigned id_from(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  unsigned id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  if (error != std::errc() || end != text.end() || id == ~0U) {
    throw Error(fmt::format("{} is '{}', not a number; correct it, or unset SUDO_UID", variable, text),
                ExitStatus::usage);
  }
  return id;
}

bool is_under_sudo() {
  return getuid() == 0 && std::getenv("SUDO_UID") != nullptr && id_from("SUDO_UID") != 0;
}

// A static program cannot load the host's own modules for users, as for LDAP, so the host's tools are asked.
// The result is a line of the passwd file and one with the ids of the groups, or nothing.
std::string ask_about_user(uid_t uid) {
  const std::string question = fmt::format(
      R"(PATH=/usr/bin:/bin; exec 2>&-; line=$(getent passwd {}) && printf '%s\n' "$line" && id -G -- "${{line%%:*}}")",
      uid);
  // NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): only a number goes into it
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(question.c_str(), "re"), pclose);
  std::string answer;
  for (int character = 0; pipe && (character = std::fgetc(pipe.get())) != EOF;)
    answer += static_cast<char>(character);
  return answer;
}

SudoCaller look_up(uid_t uid, gid_t gid) {
  std::istringstream answer(ask_about_user(uid));
  std::array<std::string, 6> fields;  // the name comes first, and the home last
  for (std::string& field : fields) std::getline(answer, field, ':');
  SudoCaller caller{uid, gid, {gid}, fields.front(), fields.back()};
  std::string shell;
  std::getline(answer, shell);
  for (gid_t group = 0; answer >> group;) {
    if (group != gid) caller.groups.push_back(group);
  }
  return caller;
}

struct Capabilities {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
};

// As after setcap. Root's capabilities are its own.
bool has_granted_capabilities() {
  if (geteuid() == 0) return false;
  Capabilities ours;
  if (syscall(SYS_capget, &ours.header, ours.sets.data()) != 0) throw system_error("read our capabilities");
  return (ours.sets[0].effective | ours.sets[1].effective) != 0;
}

}  // namespace

std::optional<SudoCaller> sudo_caller() {
  if (geteuid() != 0 || !is_under_sudo()) return std::nullopt;
  static std::mutex mutex;
  static std::map<std::pair<uid_t, gid_t>, SudoCaller> known;
  const std::pair ids(id_from("SUDO_UID"), id_from("SUDO_GID"));
  const std::lock_guard held(mutex);
  if (!known.contains(ids)) known[ids] = look_up(ids.first, ids.second);
  return known[ids];
}

bool caller_is_root() { return geteuid() == 0 && !is_under_sudo(); }

// These are raw system calls, since libc's change every thread. The real and saved ids stay root's, so that
// the user can neither signal the thread nor attach to it.
void become_caller() {
  constexpr long kUnchanged = -1;
  const std::optional<SudoCaller> user = sudo_caller();
  if (user && (syscall(SYS_setgroups, user->groups.size(), user->groups.data()) != 0 ||
               syscall(SYS_setresgid, kUnchanged, user->gid, kUnchanged) != 0 ||
               syscall(SYS_setresuid, kUnchanged, user->uid, kUnchanged) != 0)) {
    throw Error(
        "cannot act as the user who called sudo; grant CAP_SETUID and CAP_SETGID, or unset SUDO_UID to act "
        "as "
        "root");
  }
  Capabilities none;
  if (geteuid() != 0 && syscall(SYS_capset, &none.header, none.sets.data()) != 0)
    throw system_error("give up our capabilities");
}

// The call gets a thread of its own, so no rights have to be taken back afterwards.
int as_caller(const std::function<int()>& call) {
  if (!sudo_caller() && !has_granted_capabilities()) return call();
  const auto [result, error] = std::async(std::launch::async, [&] {
                                 become_caller();
                                 const int returned = call();
                                 return std::pair(returned, errno);
                               }).get();
  errno = error;
  return result;
}

std::string describe_file_error(int error) {
  const bool is_refusal = error == EACCES || error == EPERM;
  return std::generic_category().message(error) +
         (is_refusal && is_under_sudo()
              ? " (files are opened as the user who called sudo, unless SUDO_UID is unset)"
              : "");
}

}  // namespace pintrace
