#pragma once

#include "model/event.hpp"
#include "system/kernel/capture.hpp"
#include "system/process/address_space.hpp"
#include "system/symbols/symbolizer.hpp"

namespace pintrace {

// Makes sense of one runtime's captures from one process. For the decoding thread; it may outlive the
// process.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Adds the runtime's side to an event that has its times.
  virtual void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
                      Event& event) = 0;
};

}  // namespace pintrace
