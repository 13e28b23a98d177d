#include "base/error.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <mutex>
#include <system_error>

#include "base/text.hpp"

namespace pintrace {
namespace {

std::string_view next_step(int error) {
  switch (error) {
    case EPERM:
    case EACCES:
      return "; run pintrace as root, for example with sudo";
    case EMFILE:
      return "; raise the limit on open files (ulimit -n)";
    case ENOMEM:
      return "; free some memory and try again";
    default:
      return "";
  }
}

struct Diversion {
  std::mutex mutex;
  std::function<void(std::string_view)> take;
};

Diversion& diversion() {
  static Diversion only;
  return only;
}

}  // namespace

Error system_error(std::string_view action, int error) {
  return Error(
      fmt::format("cannot {}: {}{}", action, std::generic_category().message(error), next_step(error)));
}

NoticeDiversion::NoticeDiversion(std::function<void(std::string_view)> take) {
  const std::lock_guard held(diversion().mutex);
  diversion().take = std::move(take);
}

NoticeDiversion::~NoticeDiversion() {
  const std::lock_guard held(diversion().mutex);
  diversion().take = nullptr;
}

void notice(std::string_view message) {
  if (const std::lock_guard held(diversion().mutex); diversion().take) return diversion().take(message);
  std::fputs(("pintrace: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace pintrace
