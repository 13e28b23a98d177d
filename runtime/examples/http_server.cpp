// A small HTTP/1.1 server with a green thread for each connection.
//
//   http_server [PORT [CARRIERS]]    listens on 127.0.0.1; port 0 takes a free one
//
//   GET /       answers at once
//   GET /slow   waits 25 ms, unmounted
//   GET /pin    waits 25 ms inside a native frame, and so keeps its carrier
#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <green/green.hpp>
#include <string>
#include <system_error>

using namespace std::chrono_literals;

namespace {

constexpr std::size_t kLargestRequest = 8192;
constexpr auto kIdleTimeout = 60s;

struct Reply {
  std::string_view status;
  std::string_view body;
  bool close = false;
};

bool contains_ignoring_case(std::string_view text, std::string_view lowercase) {
  return !std::ranges::search(text, lowercase, {}, [](unsigned char letter) {
            return std::tolower(letter);
          }).empty();
}

void call_native_library() {
  const green::NativeFrame in_library;
  green::sleep_for(25ms);
}

Reply handle(std::string_view request) {
  // Only GET, which has no body that we would have to skip.
  if (!request.starts_with("GET "))
    return {"405 Method Not Allowed\r\nAllow: GET", "Only GET is served\n", true};
  const std::string_view line = request.substr(0, request.find('\r'));
  const std::string_view path = line.substr(4, line.find_first_of(" ?", 4) - 4);
  const bool close = line.ends_with("HTTP/1.0") || contains_ignoring_case(request, "\nconnection: close");
  if (path == "/slow") {
    green::sleep_for(25ms);
  } else if (path == "/pin") {
    call_native_library();
  } else if (path != "/") {
    return {"404 Not Found", "Not found\n", close};
  }
  return {"200 OK", "Hello, world\n", close};
}

void append(std::string& output, const Reply& reply) {
  output.append("HTTP/1.1 ").append(reply.status).append("\r\nContent-Type: text/plain\r\nContent-Length: ");
  output.append(std::to_string(reply.body.size())).append(reply.close ? "\r\nConnection: close" : "");
  output.append("\r\n\r\n").append(reply.body);
}

void converse(green::Socket& socket) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  std::array<char, kLargestRequest> input{};
  std::string output;
  bool close = false;
  for (std::size_t filled = 0, count = 0;
       !close && (count = socket.read(std::span(input).subspan(filled), kIdleTimeout)) > 0;) {
    std::string_view pending(input.data(), filled + count);
    for (std::size_t end = 0; !close && (end = pending.find(kEnd)) != std::string_view::npos;) {
      const Reply reply = handle(pending.substr(0, end));
      append(output, reply);
      close = reply.close;
      pending.remove_prefix(end + kEnd.size());
    }
    if (pending.size() == input.size()) {
      append(output, {"431 Request Header Fields Too Large", "The request is too large\n", close = true});
    }
    filled = pending.size();
    std::copy(pending.begin(), pending.end(), input.begin());
    socket.write(output, kIdleTimeout);
    output.clear();
  }
}

void serve_connection(green::Socket& socket) try { converse(socket); } catch (const std::runtime_error&) {
  // The client left or fell silent, or the server is stopping.
}

void accept_connections(green::Scheduler& scheduler, green::ServerSocket& server) {
  for (;;) {
    try {
      scheduler.spawn("connection", [socket = server.accept()]() mutable { serve_connection(socket); });
    } catch (const green::Error&) {
      return;  // the socket was closed
    } catch (const std::system_error& error) {
      std::fprintf(stderr, "http_server: %s\n", error.what());
      green::sleep_for(100ms);  // out of descriptors, most likely
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const unsigned long port = argc > 1 ? std::stoul(argv[1]) : 8080;
  if (port > UINT16_MAX) throw std::invalid_argument("the port is too large");
  sigset_t stop{};
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  green::ServerSocket server("127.0.0.1", static_cast<std::uint16_t>(port));
  green::Scheduler scheduler({.carriers = argc > 2 ? std::stoul(argv[2]) : 0});
  scheduler.spawn("acceptor", [&] { accept_connections(scheduler, server); });
  std::printf("listening on http://127.0.0.1:%d\n", server.port());
  std::fflush(stdout);

  int signal = 0;
  sigwait(&stop, &signal);
  server.close();
  scheduler.shutdown(1s);  // requests under way get a second; idle connections are then interrupted
} catch (const std::exception& error) {
  std::fprintf(stderr, "http_server: %s\nusage: http_server [PORT [CARRIERS]]\n", error.what());
  return 2;
}
