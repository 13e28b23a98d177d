#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pintrace {

struct ListenAddress {
  std::string host = "127.0.0.1";  // a numeric address, or empty for every interface of both IP families
  std::uint16_t port = 9464;       // 0 takes a free one

  // "127.0.0.1:9464", "[::1]:9464" or ":9464"
  [[nodiscard]] std::string text() const;
};

// Also reads "localhost:9464", and a port alone, which stays on loopback. Throws a usage error.
ListenAddress parse_listen_address(std::string_view text);

}  // namespace pintrace
