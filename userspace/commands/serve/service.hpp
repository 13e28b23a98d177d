#pragma once

#include <mutex>

#include "analysis/host/host_view.hpp"
#include "commands/serve/archive.hpp"
#include "commands/serve/http_server.hpp"
#include "commands/serve/live_profiles.hpp"
#include "commands/serve/metrics.hpp"
#include "model/sink.hpp"

namespace pintrace {

struct ServeOptions {
  ListenAddress listen;
  ArchiveOptions archive;
};

// What `serve` does with a trace. Clients and the disk are each dealt with on another thread, and no lock is
// held while waiting for either.
class Service final : public EventSink {
 public:
  // Throws if it cannot listen, or cannot write where it was told to.
  explicit Service(const ServeOptions& options);

  // Once the trace is attached.
  void begin();

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void recover(const Recovery& recovery) override { archive_.recover(recovery); }
  void update(const Status& status) override;
  void flush() override {}
  void finish(const Summary& summary) override { archive_.finish(summary); }

 private:
  HttpReply route(std::string_view path, std::string_view query);
  std::string render_metrics();
  HttpReply profile(std::string_view query);

  Archive archive_;
  std::mutex mutex_;  // guards the next four
  Nanos began_{};
  Metrics metrics_;
  HostView host_{/*keeps_dumps=*/false};
  LiveProfiles profiles_{monotonic_now()};
  HttpServer server_;
};

}  // namespace pintrace
