#include "commands/serve/service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "commands/serve/process_series.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kMetricsPath = "/metrics";
constexpr std::string_view kProfilePath = "/debug/pprof/pins";
constexpr std::chrono::seconds kLongestProfile = 1h;

// The value of `seconds` in a query: zero without one, and nothing if it is not a length that we serve.
std::optional<std::chrono::seconds> profile_length(std::string_view query) {
  constexpr std::string_view kKey = "&seconds=";
  const std::string pairs = fmt::format("&{}&", query);
  const std::size_t at = pairs.find(kKey);
  if (at == std::string::npos) return 0s;
  const std::string_view rest = std::string_view(pairs).substr(at + kKey.size());
  unsigned count = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), count);
  if (error != std::errc() || *end != '&' || count == 0 || count > kLongestProfile.count())
    return std::nullopt;
  return std::chrono::seconds(count);
}

}  // namespace

Service::Service(const ServeOptions& options)
    : archive_(options.archive), server_(options.listen, std::bind_front(&Service::route, this)) {}

void Service::begin() {
  archive_.begin();
  {
    const std::lock_guard held(mutex_);
    began_ = monotonic_now();
    metrics_.update({}, began_);
  }
  server_.begin();
  notice(fmt::format("serving http://{0}{1} and http://{0}{2}", server_.address().text(), kMetricsPath,
                     kProfilePath));
}

void Service::write(const Event& event) {
  archive_.write(event);
  const std::lock_guard held(mutex_);
  metrics_.add(event);
  host_.add(event);
  profiles_.add(event);
}

void Service::diagnose(const Dump& dump) {
  {  // Count the stall first, so that it is in the metrics by the time that it is in the log.
    const std::lock_guard held(mutex_);
    if (!dump.diagnosis.is_repeat) metrics_.add(dump.diagnosis);
    if (!host_.add(dump) && dump.diagnosis.is_repeat) return;
  }
  archive_.diagnose(dump);
}

void Service::update(const Status& status) {
  archive_.update(status);
  const std::lock_guard held(mutex_);
  // The update may have waited in a queue, so its age counts from when it was taken.
  metrics_.update(status, std::min(began_ + status.so_far.elapsed, monotonic_now()));
  host_.update(status);
  profiles_.update(status, monotonic_now());
}

HttpReply Service::route(std::string_view path, std::string_view query) {
  if (path == kMetricsPath)
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .body = [this] { return render_metrics(); }};
  if (path == kProfilePath) return profile(query);
  return HttpReply::text(path == "/" ? HttpStatus::ok : HttpStatus::not_found,
                         fmt::format("pintrace serves {} and {}", kMetricsPath, kProfilePath));
}

std::string Service::render_metrics() {
  std::unique_lock held(mutex_);
  const Metrics copy = metrics_;
  std::vector<ProcessOverview> processes = host_.overview(kMostSiteSeries);
  held.unlock();
  std::erase_if(processes, [&](const ProcessOverview& process) { return !copy.shows(process.status.pid); });
  return copy.render(monotonic_now(), archive_.failures()) + render_process_series(processes);
}

HttpReply Service::profile(std::string_view query) {
  const auto length = profile_length(query);
  if (!length) {
    return HttpReply::text(HttpStatus::bad_request, fmt::format("seconds must be a whole number from 1 to {}",
                                                                kLongestProfile.count()));
  }
  const std::lock_guard held(mutex_);
  const auto window = *length > 0s ? profiles_.open(monotonic_now()) : profiles_.recent();
  if (!window)
    return HttpReply::text(HttpStatus::too_many_requests, "other profiles are being taken; try later");
  const auto body = [this, window] {
    std::unique_lock encoding(mutex_);
    const std::string encoded = profiles_.encode(*window, monotonic_now());
    encoding.unlock();
    return gzip(encoded);
  };
  return {.content_type = "application/octet-stream", .delay = *length, .body = body};
}

}  // namespace pintrace
