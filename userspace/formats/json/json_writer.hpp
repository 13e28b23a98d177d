#pragma once

#include <string>

#include "base/output.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/sink.hpp"

namespace pintrace {

// JSON Lines: one object for each report, and the summary last.
class JsonWriter final : public EventSink {
 public:
  explicit JsonWriter(Output& output) : output_(output) {}

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void flush() override { output_.flush(); }
  void finish(const Summary& summary) override;

 private:
  Output& output_;
  StackCache stacks_;
  std::string line_;
};

}  // namespace pintrace
