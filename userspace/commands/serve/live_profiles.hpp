#pragma once

#include <memory>
#include <vector>

#include "formats/exports/pprof_profile.hpp"
#include "formats/exports/profile_time.hpp"
#include "model/summary.hpp"

namespace pintrace {

// The profiles that `serve` offers: one of the recent past, and those that start at a client's request.
class LiveProfiles {
 public:
  // The recent profile covers between one and two periods.
  static constexpr std::chrono::minutes kPeriod{5};
  static constexpr std::size_t kMostRequested = 4;
  static constexpr std::size_t kMostBytesEach = std::size_t{4} * 1024 * 1024;

  // The events that have ended since some moment.
  struct Window {
    PprofProfile profile{kMostBytesEach};
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
    Nanos start{};
    std::uint64_t lost_before = 0;
  };

  explicit LiveProfiles(Nanos now);

  void add(const Event& event);
  void update(const Status& status, Nanos now);

  [[nodiscard]] std::shared_ptr<const Window> recent() const { return older_; }
  // Starts a window, which gets events for as long as the caller keeps it. Returns null if too many are open.
  std::shared_ptr<const Window> open(Nanos now);
  [[nodiscard]] std::string encode(const Window& window, Nanos now) const;

 private:
  std::shared_ptr<Window> start_window(Nanos now);

  Summary so_far_;
  ProfileTime time_;  // one for all, since a run's samples may be in an earlier window
  std::vector<std::weak_ptr<Window>> windows_;  // the next two, and those that were requested
  std::shared_ptr<Window> older_, newer_;
};

}  // namespace pintrace
