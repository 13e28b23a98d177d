#pragma once

#include <thread>

#include "session/capture/reporter.hpp"
#include "session/monitor/check_schedule.hpp"

namespace pintrace {

// Reads the threads of processes, which can take seconds, without delaying any event.
class DumpThread {
 public:
  explicit DumpThread(Reporter& reporter) : reporter_(reporter), thread_([this] { run(); }) {}
  DumpThread(const DumpThread&) = delete;
  DumpThread& operator=(const DumpThread&) = delete;
  ~DumpThread() { queue_.close(); }

  // For a job that the reporter has been sent. It gets the job again, with its evidence.
  void add(std::shared_ptr<DumpJob> job) { queue_.push(std::move(job), 0); }
  void add(Round round) { queue_.push(std::move(round), 0); }
  // Waits until all are done.
  void finish();

 private:
  void run();
  void take_dump(std::shared_ptr<DumpJob> job);
  void go_round(Round& round);

  Reporter& reporter_;
  Queue<std::variant<std::shared_ptr<DumpJob>, Round>> queue_;
  std::jthread thread_;
};

}  // namespace pintrace
