#pragma once

#include "base/error.hpp"

namespace pintrace {

// The refusal of a runtime that has no green threads, so that skipping it hides nothing.
class NothingToTrace : public Error {
 public:
  using Error::Error;
};

}  // namespace pintrace
