#include "commands/serve/listen_address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "base/error.hpp"

namespace pintrace {
namespace {

bool is_address(int family, const std::string& host) {
  in6_addr parsed{};
  return inet_pton(family, host.c_str(), &parsed) == 1;
}

}  // namespace

std::string ListenAddress::text() const {
  return is_address(AF_INET6, host) ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

ListenAddress parse_listen_address(std::string_view text) {
  const auto refusal = [&](std::string_view problem) {
    return Error(
        fmt::format("'{}' {}; write it like 127.0.0.1:9464, [::1]:9464, or :9464 for every interface", text,
                    problem),
        ExitStatus::usage);
  };
  std::string plain;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isspace(byte) == 0) plain += static_cast<char>(std::tolower(byte));
  }
  if (plain.starts_with("http://")) plain.erase(0, std::string_view("http://").size());
  if (plain.ends_with('/')) plain.pop_back();

  ListenAddress address;
  const std::size_t colon = plain.rfind(':');
  const std::string_view port = std::string_view(plain).substr(colon + 1);
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc() || end != port.end()) throw refusal("does not end in a port from 0 to 65535");
  if (colon == std::string::npos || plain.substr(0, colon) == "localhost") return address;

  address.host = plain.substr(0, colon);
  if (address.host.empty()) return address;
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (!is_address(bracketed ? AF_INET6 : AF_INET, address.host))
    throw refusal("does not start with an IP address");
  return address;
}

}  // namespace pintrace
