#pragma once

#include "decode/decoder.hpp"

namespace pintrace::green {

// For any library that keeps the records of pintrace/probes.h. A capture has all that it needs, so one
// decoder serves every process, living or dead.
class GreenDecoder final : public Decoder {
 public:
  [[nodiscard]] bool copy_open_event(Capture& capture, const Memory& live) const override;
  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;
};

// All that is left of a monitor enter or wait whose process has died.
Capture capture_of_open_wait(const wait_key& key, const open_wait& wait, Nanos end);

}  // namespace pintrace::green
