#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "model/dump.hpp"
#include "model/summary.hpp"

namespace pintrace {

// What could not be written to each kind of file.
struct WriteFailures {
  std::uint64_t recording = 0;
  std::uint64_t dumps = 0;
};

// The counts behind /metrics. A value, so that a copy can be rendered while tracing goes on.
class Metrics {
 public:
  // Past this many processes, healthy ones count only in the totals of the host.
  static constexpr std::size_t kMostProcesses = 512;
  // Further kinds of a process's events share a histogram for each type.
  static constexpr std::size_t kMostHistograms = 16;

  // Provisional reports are ignored.
  void add(const Event& event);
  void add(const Diagnosis& diagnosis);
  void update(const Status& status, Nanos now);

  // Whether the process has series of its own.
  [[nodiscard]] bool shows(std::uint32_t pid) const;
  // In Prometheus's text format.
  [[nodiscard]] std::string render(Nanos now, const WriteFailures& failures) const;

 private:
  static constexpr auto kBucketMilliseconds =
      std::to_array({1, 5, 25, 50, 100, 250, 500, 1000, 2500, 10'000, 60'000});

  struct Kind {
    EventType type = EventType::pinned;
    std::optional<Operation> operation;  // none in a shared histogram
    unsigned causes = 0;                 // a bit for each

    auto operator<=>(const Kind&) const = default;
    [[nodiscard]] std::string labels() const;
  };
  struct Histogram {
    std::array<std::uint64_t, kBucketMilliseconds.size() + 1> counts{};
    std::chrono::duration<double, std::nano> sum{};  // many waiting threads overflow an integer within days

    void add(Nanos duration);
    [[nodiscard]] std::uint64_t count() const;
  };
  struct Process {
    std::optional<ProcessStatus> status;  // if the latest update listed it, and it is shown
    bool seen_recently = true;            // it had an event, or was listed, since the previous update
    std::map<Kind, Histogram> histograms;
    Nanos sampled{};
  };

  Process& process(std::uint32_t pid);
  void render_host(std::string& text, Nanos now, const WriteFailures& failures) const;
  void render_gauges(std::string& text) const;
  void render_histograms(std::string& text) const;

  std::map<std::uint32_t, Process> processes_;
  std::array<Histogram, kEventTypeNames.size()> totals_{};
  std::array<std::uint64_t, kVerdictNames.size()> stalls_{};
  Summary so_far_;
  std::size_t traced_ = 0;
  std::size_t not_shown_ = 0;
  Nanos updated_{};
};

}  // namespace pintrace
