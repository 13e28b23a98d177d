#pragma once

#include <csignal>
#include <cstddef>
#include <vector>

namespace green::detail {

// While this object exists on a carrier, a green thread that overflows into its stack's guard is named on
// standard error. The fault then goes to the previous handler of SIGSEGV.
class StackOverflowReporter {
 public:
  StackOverflowReporter();
  StackOverflowReporter(const StackOverflowReporter&) = delete;
  StackOverflowReporter& operator=(const StackOverflowReporter&) = delete;
  ~StackOverflowReporter();

 private:
  std::vector<std::byte> signal_stack_;
  stack_t previous_{};
};

}  // namespace green::detail
