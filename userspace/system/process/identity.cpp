#include "system/process/identity.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "system/process/mapped_file.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestIdentityPart = 255;
constexpr std::string_view kZero = "\0"sv;

std::string read_start_of(Pid pid, std::string_view entry) {
  std::string text(std::size_t{128} * 1024, '\0');
  text.resize(static_cast<std::size_t>(
      std::ifstream(proc_path(pid, entry)).read(text.data(), std::ssize(text)).gcount()));
  return text;
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t length = parts.emplace_back(text.substr(0, text.find_first_of(separators))).size();
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

// Docker, containerd, CRI-O and Podman all name a group after the id, some with words around it.
std::string container_in(std::string_view group) {
  constexpr std::size_t kIdDigits = 64, kUsualDigits = 12;
  for (const std::string& word : split_at(group, "-.:")) {
    if (word.size() == kIdDigits && word.find_first_not_of("0123456789abcdef") == std::string::npos)
      return word.substr(0, kUsualDigits);
  }
  return {};
}

// Under systemd, the uid has underscores for its dashes, and a static pod's has none. Podman's "libpod-ID" is
// no pod.
std::string pod_in(std::string_view group) {
  const std::size_t at = group.rfind("pod");
  std::string uid(at != std::string::npos ? group.substr(at + 3, group.find('.', at) - at - 3) : "");
  std::ranges::replace(uid, '_', '-');
  const bool is_whole = uid.size() == 32 || uid.size() == 36;
  return is_whole && uid.find_first_not_of("0123456789abcdef-") == std::string::npos ? uid : "";
}

}  // namespace

std::vector<std::string> read_command_line(Pid pid) { return split_at(read_start_of(pid, "cmdline"), kZero); }

Identity identity_in_groups(std::string_view lines) {
  Identity identity;
  for (const std::string& group : split_at(lines, "/\n")) {
    if (group.ends_with(".service") && !group.starts_with("user@")) identity.unit = group;
    if (std::string pod = pod_in(group); !pod.empty()) identity.pod = std::move(pod);
    if (std::string id = container_in(group); !id.empty()) identity.container = std::move(id);
  }
  return identity;
}

Identity read_identity(Pid pid) {
  constexpr std::string_view kPodName = "HOSTNAME=";
  Identity identity = identity_in_groups(read_start_of(pid, "cgroup"));
  std::error_code gone;
  const std::string file = std::filesystem::read_symlink(proc_path(pid, "exe"), gone).filename();
  identity.program = without_deleted_mark(file);
  if (identity.pod.empty()) return identity;
  for (const std::string& variable : split_at(read_start_of(pid, "environ"), kZero)) {
    if (variable.starts_with(kPodName) && variable.size() > kPodName.size())
      identity.pod = cut_text(std::string_view(variable).substr(kPodName.size()), kLongestIdentityPart);
  }
  return identity;
}

}  // namespace pintrace
