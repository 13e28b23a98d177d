#pragma once

#include "harness/tracing.hpp"

// Skips the test without Prometheus, curl and Go.
void require_serving_tools();

class Serving : public Tracing {
 protected:
  void SetUp() override {
    Tracing::SetUp();
    require_serving_tools();
  }
};

inline constexpr const char* kAlerts = SOURCE_DIR "/packaging/prometheus/alerts.yml";

// The address after `label` in a log.
std::string address_after(const std::string& label, const std::string& log);

// `pintrace serve` on a free loopback port, once it has attached. `wrapper` goes before the command.
class Server : public Child {
 public:
  // It shows every pin, and no other event.
  explicit Server(const Words& options, const Words& wrapper = {});
  struct AsShipped {};
  Server(AsShipped /*tag*/, const Words& options, const Words& wrapper = {});

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::string url(const std::string& path) const { return "http://" + address_ + path; }
  [[nodiscard]] std::string metrics() const;
  // The sum of the samples of pintrace_NAME whose line contains `labels`, or -1 if there is none.
  [[nodiscard]] double value(const std::string& name, const std::string& labels = "") const;
  // Expects status 0.
  void stop();

 private:
  std::string address_;
};

// It scrapes twice a second, and has the rules that we ship.
class Prometheus {
 public:
  explicit Prometheus(const Words& addresses);

  [[nodiscard]] json query(const std::string& text) const;
  // The summary of the process's alert of that name, if it fires.
  [[nodiscard]] std::optional<std::string> firing(const std::string& name, const Child& target) const;

 private:
  Scratch folder_;
  std::optional<Child> process_;
  std::string api_;
};

// targets/stalling.cpp.
class Stalling : public Child {
 public:
  explicit Stalling(const Words& arguments = {}) : Child(Words{STALLING} + arguments) { await_out("ready"); }

  [[nodiscard]] std::string label() const { return "pid=\"" + pid_text() + "\""; }
  void hold() { step("held " + std::to_string(++round_)); }
  void free() { step("freed " + std::to_string(round_)); }
  void pin() {
    hold();
    free();
  }

 private:
  void step(const std::string& answer) {
    send_line();
    await_out(answer);
  }

  int round_ = 0;
};

Words curl(const Words& arguments);
