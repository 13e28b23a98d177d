#include "system/kernel/load_log.hpp"

#include <bpf/libbpf.h>
#include <fmt/core.h>

#include <cstdio>
#include <sstream>
#include <system_error>
#include <utility>

#include "base/text.hpp"

namespace pintrace {
namespace {

thread_local std::string warnings_so_far;

template <bool kVerbose>
int on_message(libbpf_print_level level, const char* format, va_list arguments) {
  constexpr std::size_t kMostKept = std::size_t{64} * 1024;
  char* text = nullptr;
  if (level == LIBBPF_DEBUG || vasprintf(&text, format, arguments) < 0) return 0;
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  if (kVerbose) std::fputs(text, stderr);
  if (level == LIBBPF_WARN) warnings_so_far += text;
  // The verifier's log ends with its reason.
  if (warnings_so_far.size() > kMostKept) warnings_so_far.erase(0, warnings_so_far.size() - kMostKept);
  return 0;
}

struct Account {
  std::string first_failure;  // libbpf's first word on it; the later ones only pass it on
  std::string program;
  std::string verifier;
};

Account read_account(std::string_view warnings) {
  constexpr std::string_view kPrefix = "libbpf: ";
  constexpr std::string_view kProgram = "libbpf: prog '";
  Account account;
  std::istringstream lines{std::string(warnings)};
  std::string last_of_log;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kProgram))
      account.program = line.substr(kProgram.size(), line.find('\'', kProgram.size()) - kProgram.size());
    if (line.starts_with(kPrefix)) {
      if (account.first_failure.empty()) account.first_failure = line.substr(kPrefix.size());
    } else if (line.starts_with("-- END PROG LOAD LOG")) {
      account.verifier = last_of_log;
    } else if (!line.starts_with("processed ") && !trimmed(line).empty()) {
      last_of_log = line;
    }
  }
  return account;
}

}  // namespace

void listen_to_libbpf(bool verbose) { libbpf_set_print(verbose ? on_message<true> : on_message<false>); }

std::string take_libbpf_warnings() { return std::exchange(warnings_so_far, {}); }

Error load_error(int error, std::string_view warnings, const std::string& release) {
  const Account account = read_account(warnings);
  // The verifier uses these numbers too, but then it leaves a log.
  const bool lacks_something = error == EPERM || error == EACCES || error == ENOMEM || error == EMFILE;
  if (lacks_something && account.verifier.empty()) return system_error("load the BPF programs", error);
  const std::string cause = !account.verifier.empty() ? fmt::format("the kernel's verifier refused {}: {}",
                                                                    account.program, account.verifier)
                            : !account.first_failure.empty() ? account.first_failure
                                                             : std::generic_category().message(error);
  return Error(fmt::format("cannot load the BPF programs on Linux {}: {}; --verbose shows the details",
                           release, cause));
}

}  // namespace pintrace
