#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtimes/decoder.hpp"

namespace pintrace {

// A process as of one moment.
struct Context {
  std::shared_ptr<const AddressSpace> space;
  std::shared_ptr<Decoder> decoder;  // null if its events cannot be decoded
  std::string name;
  std::optional<Pid> namespace_pid;
};

}  // namespace pintrace
