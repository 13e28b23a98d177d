#pragma once

#include "model/sink.hpp"

namespace pintrace {

// Ignores everything, or all that a subclass does not ask for.
struct NoSink : EventSink {
  void write(const Event& /*event*/) override {}
  void flush() override {}
  void finish(const Summary& /*summary*/) override {}
};

}  // namespace pintrace
