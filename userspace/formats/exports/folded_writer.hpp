#pragma once

#include <map>
#include <string>

#include "base/output.hpp"
#include "base/time.hpp"
#include "formats/exports/profile_time.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/sink.hpp"

namespace pintrace {

// The input of flamegraph.pl: "process;outermost;...;innermost;kernel frames;[type: reason] MICROSECONDS".
class FoldedWriter final : public EventSink {
 public:
  // Past this, the totals are written and begun afresh. Readers add up lines with the same stack.
  static constexpr std::size_t kMostBytes = std::size_t{8} * 1024 * 1024;

  explicit FoldedWriter(Output& output) : output_(output) {}

  void write(const Event& event) override;
  void flush() override {}
  void finish(const Summary& /*summary*/) override { write_totals(); }

 private:
  void write_totals();

  Output& output_;
  ProfileTime time_;
  StackCache stacks_;
  StackCache kernel_stacks_;
  std::map<std::string, Nanos> totals_;
  std::size_t bytes_ = 0;
  std::string line_;
};

}  // namespace pintrace
