#pragma once

#include "runtimes/decoder.hpp"

namespace pintrace::green {

// For any library that keeps the records of pintrace/probes.h. A capture has all that it needs, so it can be
// decoded without roots, and after its process has gone.
class GreenDecoder final : public Decoder {
 public:
  explicit GreenDecoder(std::vector<Address> roots = {}) : roots_(std::move(roots)) {}

  [[nodiscard]] bool copy_open_event(Capture& capture, const Memory& live) const override;
  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;
  [[nodiscard]] std::vector<Load> read_loads(const Memory& live) override;
  [[nodiscard]] std::unique_ptr<ThreadReader> read_threads(const Memory& live, const AddressSpace& space,
                                                           Symbolizer& symbolizer) override;

 private:
  std::vector<Address> roots_;
};

// All that is left of a monitor enter or wait whose process has died.
Capture capture_of_open_wait(const wait_key& key, const open_wait& wait, Nanos end);

}  // namespace pintrace::green
