#include "commands/serve/http_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <utility>  // Boost 1.74 uses it without including it
//
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <deque>

#include "base/error.hpp"
#include "commands/serve/background_thread.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// It lives for as long as one of its operations is pending.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const HttpServer::Handler& handler)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), handler_(handler) {}

  void read() {
    after(HttpServer::kTimeLimit, &Connection::close);
    // The parser refuses a header of more than 8 KiB.
    http::async_read_header(socket_, buffer_, request_,
                            [self = shared_from_this()](error_code error, std::size_t /*bytes*/) {
                              error || !self->socket_.is_open() ? self->close() : self->answer();
                            });
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it returns the same error
    timer_.cancel();
  }

 private:
  // Replaces the step that was planned before.
  void after(Nanos delay, void (Connection::*step)()) {
    timer_.expires_after(delay);
    timer_.async_wait([self = shared_from_this(), step](error_code cancelled) {
      if (!cancelled && self->socket_.is_open()) std::invoke(step, self);
    });
  }

  void answer() {
    const auto& request = request_.get();
    const std::string_view target(request.target().data(), request.target().size());
    const std::string_view path = target.substr(0, target.find('?'));
    reply_ = request.method() == http::verb::get || request.method() == http::verb::head
                 ? handler_(path, target.substr(std::min(path.size() + 1, target.size())))
                 : HttpReply::text(HttpStatus::method_not_allowed, "only GET and HEAD are served");
    if (reply_.delay == 0ns) return write();
    after(reply_.delay, &Connection::write);
    // A client that gives up meanwhile frees its place.
    socket_.async_wait(tcp::socket::wait_read, [self = shared_from_this()](error_code) { self->close(); });
  }

  void write() {
    after(HttpServer::kTimeLimit, &Connection::close);
    response_.result(static_cast<unsigned>(reply_.status));
    response_.set(http::field::content_type, std::string(reply_.content_type));
    response_.set(http::field::allow, "GET, HEAD");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.keep_alive(false);
    response_.body() = std::exchange(reply_.body, {})();
    response_.prepare_payload();
    if (request_.get().method() == http::verb::head) response_.body().clear();
    http::async_write(socket_, response_,
                      [self = shared_from_this()](error_code, std::size_t) { self->close(); });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpServer::Handler& handler_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> request_;
  HttpReply reply_;
  http::response<http::string_body> response_;
};

// A socket of IPv6 for every interface takes IPv4 too, whatever the machine's default is. A kernel may have
// been started without IPv6.
tcp::acceptor listen_on(asio::io_context& io, const ListenAddress& address) {
  tcp::acceptor acceptor(io);
  tcp::endpoint endpoint(tcp::v6(), address.port);
  if (!address.host.empty()) endpoint.address(asio::ip::make_address(address.host));
  try {
    acceptor.open(endpoint.protocol());
  } catch (const boost::system::system_error& error) {
    if (!address.host.empty() || error.code() != asio::error::address_family_not_supported) throw;
    endpoint = {tcp::v4(), address.port};
    acceptor.open(endpoint.protocol());
  }
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  acceptor.bind(endpoint);
  acceptor.listen();
  return acceptor;
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(const ListenAddress& address, Handler handler)
      : handler_(std::move(handler)), acceptor_(listen_on(io_, address)) {
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);  // a command that we launch must not keep the port
    bound_ = {acceptor_.local_endpoint().address().to_string(), acceptor_.local_endpoint().port()};
    thread_ = background_thread([this] { run(); });
  }
  ~Listener() { io_.stop(); }

  [[nodiscard]] const ListenAddress& address() const { return bound_; }
  void begin() {
    asio::post(io_, [this] { accept(); });
  }

 private:
  void run() {
    const auto even_when_idle = asio::make_work_guard(io_);
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::exception& error) {
        notice(fmt::format("cannot answer a request: {}", error.what()));
      }
    }
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) {
        accept();
        return admit(std::move(socket));
      }
      // Out of descriptors, most likely. Trying again at once would spin.
      pause_.expires_after(100ms);
      pause_.async_wait([this](error_code) { accept(); });
    });
  }

  void admit(tcp::socket socket) {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() >= kMostConnections) {
      connections_.front().lock()->close();
      connections_.pop_front();
    }
    const auto connection = std::make_shared<Connection>(std::move(socket), handler_);
    connections_.push_back(connection);
    connection->read();
  }

  Handler handler_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  ListenAddress bound_;
  std::deque<std::weak_ptr<Connection>> connections_;  // the oldest first
  std::jthread thread_;
};

HttpServer::HttpServer(const ListenAddress& address, Handler handler) try
    : listener_(std::make_unique<Listener>(address, std::move(handler))) {
} catch (const boost::system::system_error& error) {
  throw Error(fmt::format("cannot listen on {}: {}; choose another address with --listen", address.text(),
                          error.code().message()));
}

HttpServer::~HttpServer() = default;

ListenAddress HttpServer::address() const { return listener_->address(); }

void HttpServer::begin() { listener_->begin(); }

}  // namespace pintrace
