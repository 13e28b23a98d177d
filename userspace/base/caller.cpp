#include "base/caller.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "base/error.hpp"

namespace pintrace {
namespace {

// Throws if the value is malformed, since the launched command would otherwise run as root.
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

}  // namespace

std::optional<SudoCaller> sudo_caller() {
  if (geteuid() != 0 || std::getenv("SUDO_UID") == nullptr) return std::nullopt;
  const SudoCaller caller{id_from("SUDO_UID"), id_from("SUDO_GID")};
  return caller.uid != 0 ? std::optional(caller) : std::nullopt;
}

}  // namespace pintrace
