#pragma once

#include "model/sink.hpp"

namespace pintrace {

struct NoSink final : EventSink {
  void write(const Event& /*event*/) override {}
  void flush() override {}
  void finish(const Summary& /*summary*/) override {}
};

}  // namespace pintrace
