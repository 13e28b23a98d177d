#pragma once

#include "runtimes/decoder.hpp"

namespace pintrace::green {

// For any library that keeps the records of pintrace/probes.h. A capture has all that it needs, so it can be
// decoded after its process has gone.
class GreenDecoder final : public Decoder {
 public:
  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;
};

}  // namespace pintrace::green
