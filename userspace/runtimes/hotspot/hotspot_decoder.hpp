#pragma once

#include <map>

#include "runtimes/decoder.hpp"
#include "runtimes/hotspot/names.hpp"
#include "runtimes/hotspot/objects.hpp"
#include "runtimes/hotspot/vm.hpp"

namespace pintrace::hotspot {

class HotspotDecoder final : public Decoder {
 public:
  HotspotDecoder(Pid pid, std::shared_ptr<const Vm> vm, std::shared_ptr<const Memory> live);

  [[nodiscard]] const Vm& vm() const { return vm_; }
  // Finds the carriers that have a thread mounted, and keeps a copy of each wait that began before the kernel
  // watched.
  std::vector<std::pair<adoption_key, adoption>> find_carriers();

  [[nodiscard]] bool copy_open_event(Capture& capture, const Memory& live) const override;
  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;
  [[nodiscard]] std::vector<Load> read_loads(const Memory& live) override;
  [[nodiscard]] std::unique_ptr<ThreadReader> read_threads(const Memory& live, const AddressSpace& space,
                                                           Symbolizer& symbolizer) override;

 private:
  void decode_wait(const Capture& capture, Event& event);

  Pid pid_;
  std::shared_ptr<const Memory> memory_;
  std::shared_ptr<const Vm> discovered_;
  const Memory& live_ = *memory_;
  const Vm& vm_ = *discovered_;
  Names names_;
  FieldCache capturing_fields_, decoding_fields_;  // one for each thread
  std::map<Address, Capture> found_open_;          // by JavaThread; complete before the first event
  std::shared_ptr<const Stack> last_stack_;
};

}  // namespace pintrace::hotspot
