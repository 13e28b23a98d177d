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

std::string_view protocol_of(const Endpoint& endpoint) {
  return endpoint.socket_type == SOCK_STREAM ? "tcp" : endpoint.socket_type == SOCK_DGRAM ? "udp" : "ip";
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

std::string address_text(const Endpoint& endpoint) {
  if (endpoint.family == AF_UNIX && !endpoint.path.empty()) {
    return endpoint.path.starts_with('\0') ? fmt::format("unix @{}", endpoint.path.substr(1))
                                           : fmt::format("unix {}", text_in(endpoint.path));
  }
  if (endpoint.family != AF_INET && endpoint.family != AF_INET6)
    return fmt::format("socket:[{}]", endpoint.inode);
  std::array<char, INET6_ADDRSTRLEN> text{};
  std::string host = inet_ntop(endpoint.family, endpoint.host.data(), text.data(), text.size());
  // Java reaches IPv4 peers through IPv6 sockets.
  if (constexpr std::string_view kMapped = "::ffff:"; host.starts_with(kMapped))
    host.erase(0, kMapped.size());
  if (host.find(':') != std::string::npos) host = fmt::format("[{}]", host);
  return fmt::format("{} {}:{}", protocol_of(endpoint), host, ntohs(endpoint.port));
}

std::string peer_of(const Endpoint& peer, std::uint16_t own_port) {
  const bool lacks_peer = (peer.family == AF_INET || peer.family == AF_INET6) && peer.port == 0;
  return lacks_peer ? fmt::format("{} local port {}", protocol_of(peer), own_port) : address_text(peer);
}

std::string peer_of(const awaited_object& object) {
  return peer_of(
      {object.family, object.socket_type, object.peer, object.peer_port, raw_path(object), object.inode},
      object.own_port);
}

}  // namespace pintrace
