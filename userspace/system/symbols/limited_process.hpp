#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace pintrace {

// A child process that answers requests within limits, for work whose cost an untrusted file decides. One
// that passes a limit or crashes is replaced. Any thread may use it.
class LimitedProcess {
 public:
  static constexpr std::size_t kLargestMessage = std::size_t{96} * 1024;

  struct Limits {
    std::size_t memory = 0;                // for all that it keeps
    std::chrono::milliseconds cpu_time{};  // for each request
  };
  // Runs in the child, with copies of the request's descriptors. Its answer must not be empty.
  using Answer = std::function<std::string(std::string_view request, Fd first, Fd second)>;

  LimitedProcess(Limits limits, Answer answer) : limits_(limits), answer_(std::move(answer)) {}
  LimitedProcess(const LimitedProcess&) = delete;
  LimitedProcess& operator=(const LimitedProcess&) = delete;
  ~LimitedProcess() { stop(); }

  // Returns nothing if even a fresh child could not answer. Throws if none can be started.
  std::optional<std::string> ask(std::string_view request, const Fd& first, const Fd& second);
  // For a request that only concerns what the present child keeps, if there is one.
  void tell(std::string_view request) noexcept;

 private:
  void start();
  void stop();
  [[noreturn]] void serve(const Fd& socket, std::size_t most_data);
  // The size of the answer in `buffer_`, or 0 if there was none.
  std::size_t exchange(std::string_view request, const Fd& first, const Fd& second);

  Limits limits_;
  Answer answer_;
  std::mutex mutex_;
  Fd socket_;
  pid_t pid_ = 0;
  std::array<char, kLargestMessage> buffer_{};
};

}  // namespace pintrace
