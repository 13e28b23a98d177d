#pragma once

#include <csignal>
#include <cstddef>
#include <vector>

namespace green::detail {

// While one lives on a carrier, a thread that runs into its guard is named on standard error. The fault then
// goes to whatever handled SIGSEGV before.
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
