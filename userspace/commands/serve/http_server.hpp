#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "commands/serve/listen_address.hpp"

namespace pintrace {

enum class HttpStatus : unsigned {
  ok = 200,
  bad_request = 400,
  not_found = 404,
  method_not_allowed = 405,
  too_many_requests = 429
};

struct HttpReply {
  HttpStatus status = HttpStatus::ok;
  std::string_view content_type = "text/plain; charset=utf-8";
  Nanos delay{};
  std::function<std::string()> body;  // called after the delay, unless the client has gone

  static HttpReply text(HttpStatus status, const std::string& line) {
    return {.status = status, .body = [line] { return line + "\n"; }};
  }
};

// Answers GET and HEAD, one request for each connection, on one thread of its own that never waits for a
// client. Only its source includes Boost, which is slow to compile.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(std::string_view path, std::string_view query)>;

  // A further connection closes the oldest, so idle clients cannot keep a scraper out.
  static constexpr std::size_t kMostConnections = 32;
  // The time that a client has to send its whole request, and again to take the whole reply.
  static constexpr std::chrono::seconds kTimeLimit{10};

  // Throws if it cannot listen there.
  HttpServer(const ListenAddress& address, Handler handler);
  ~HttpServer();

  // The actual address and port, if any interface or port 0 was requested.
  [[nodiscard]] ListenAddress address() const;
  // Starts to answer. Clients that connect earlier wait.
  void begin();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace pintrace
