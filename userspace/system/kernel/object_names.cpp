#include "system/kernel/object_names.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace pintrace {
namespace {

std::string_view raw_path(const awaited_object& object) {
  return {std::data(object.path), std::min<std::size_t>(object.path_size, sizeof object.path)};
}

}  // namespace

std::string text_in(std::span<const char> field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

std::string path_of(const awaited_object& object) {
  std::string path;
  for (std::string_view rest = raw_path(object); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('\0'));
    path = fmt::format("/{}{}", part, path);
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  if (object.rooted != 0) return path.empty() ? "/" : path;
  // An unnamed pipe, an eventfd and their like are in no folder.
  if (path.rfind('/') != 0) return fmt::format("...{}", path);
  return object.kind == OBJECT_PIPE ? fmt::format("pipe:[{}]", object.inode) : path.substr(1);
}

std::string peer_of(const awaited_object& object) {
  if (object.family == AF_UNIX && object.path_size > 0) {
    const std::string_view path = raw_path(object);
    return path.starts_with('\0') ? fmt::format("unix @{}", path.substr(1))
                                  : fmt::format("unix {}", text_in(path));
  }
  if (object.family != AF_INET && object.family != AF_INET6) return fmt::format("socket:[{}]", object.inode);
  const std::string_view protocol = object.socket_type == SOCK_STREAM  ? "tcp"
                                    : object.socket_type == SOCK_DGRAM ? "udp"
                                                                       : "ip";
  if (object.peer_port == 0) return fmt::format("{} local port {}", protocol, object.own_port);
  std::array<char, INET6_ADDRSTRLEN> text{};
  std::string host = inet_ntop(object.family, std::data(object.peer), text.data(), text.size());
  // Java reaches IPv4 peers through IPv6 sockets.
  if (constexpr std::string_view kMapped = "::ffff:"; host.starts_with(kMapped))
    host.erase(0, kMapped.size());
  if (host.find(':') != std::string::npos) host = fmt::format("[{}]", host);
  return fmt::format("{} {}:{}", protocol, host, ntohs(object.peer_port));
}

}  // namespace pintrace
