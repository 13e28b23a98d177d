#pragma once

#include "model/place.hpp"
#include "runtimes/hotspot/code/control_flow.hpp"

namespace pintrace::hotspot {

// What a method does around the call at `position`.
CallShape find_call_shape(Code code, std::uint32_t position);

// Reads each method once, and judges each call once. It must not outlive the methods.
class CallShapes {
 public:
  explicit CallShapes(const Metadata& metadata) : metadata_(metadata) {}

  // Throws ReadError.
  CallShape at(Address method, std::uint32_t position);

 private:
  const Metadata& metadata_;
  std::map<Address, std::vector<Instruction>> methods_;
  std::size_t instructions_ = 0;
  std::map<std::pair<Address, std::uint32_t>, CallShape> shapes_;
};

}  // namespace pintrace::hotspot
