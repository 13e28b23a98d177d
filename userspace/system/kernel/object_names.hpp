// The names of the files and sockets that BPF programs describe.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bpf/abi/records.h"

namespace pintrace {

// Of a field that need not end in a null.
std::string text_in(std::span<const char> field);
std::string path_of(const awaited_object& object);

// One end of a socket.
struct Endpoint {
  std::uint16_t family = 0, socket_type = 0;
  std::span<const std::uint8_t, 16> host;
  std::uint16_t port = 0;  // in network order, like the host
  std::string_view path;   // of a unix socket
  std::uint64_t inode = 0;
};

// As in "tcp 10.0.0.7:5432" or "unix /run/app.sock".
std::string address_text(const Endpoint& endpoint);
// The same, or "udp local port 53" for a socket that has no peer.
std::string peer_of(const Endpoint& peer, std::uint16_t own_port);
std::string peer_of(const awaited_object& object);

}  // namespace pintrace
