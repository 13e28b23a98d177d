#include "commands/doctor/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace pintrace {
namespace {

std::string label_of(Health health, const Style& style) {
  switch (health) {
    case Health::ok:
      return "ok     ";
    case Health::limited:
      return style.warning("limited");
    case Health::failed:
      return style.alarm("FAILED ");
    default:
      return style.faint("skipped");
  }
}

}  // namespace

bool Findings::examine(std::string_view subject, Health if_refused,
                       const std::function<std::string()>& check) {
  try {
    findings_.push_back({subject, Health::ok, check(), {}});
    return true;
  } catch (const Error& error) {
    // An error's text is the cause, a semicolon, and the next step.
    const std::string text = error.what();
    const std::size_t split = text.rfind("; ");
    findings_.push_back({subject, if_refused, text.substr(0, split),
                         split != std::string::npos ? text.substr(split + 2) : ""});
    return false;
  }
}

void Findings::skip(std::string_view subject) {
  findings_.push_back({subject, Health::skipped, "until the failure above is mended", {}});
}

std::size_t Findings::count(Health health) const {
  return static_cast<std::size_t>(std::ranges::count(findings_, health, &CheckLine::health));
}

std::string Findings::describe(const Style& style) const {
  std::string text;
  for (const auto& [subject, health, found, remedy] : findings_) {
    text += fmt::format("{}  {:13} {}\n", label_of(health, style), subject, printable(found));
    if (!remedy.empty()) text += fmt::format("{:23}{}\n", "", style.strong("to mend: " + printable(remedy)));
  }
  if (const std::size_t failed = count(Health::failed))
    return text + fmt::format("\nNot ready to trace: {} failed.\n", counted(failed, "check"));
  if (const std::size_t limited = count(Health::limited))
    return text + fmt::format("\nReady to trace, with {}.\n", counted(limited, "limit"));
  return text + "\nReady to trace.\n";
}

}  // namespace pintrace
