#pragma once

#include "runtimes/decoder.hpp"
#include "runtimes/hotspot/explanation.hpp"
#include "runtimes/hotspot/owner_names.hpp"
#include "runtimes/hotspot/stacks/recent_stacks.hpp"

namespace pintrace::hotspot {

class HotspotDecoder final : public Decoder {
 public:
  HotspotDecoder(const Library& library, std::shared_ptr<const Vm> vm, std::shared_ptr<const Memory> live);

  void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
              Event& event) override;

 private:
  WaitFacts decode_wait(const Capture& capture, Event& event);
  std::optional<ThreadName> find_unmounted_owner(const Capture& capture, Address monitor);
  bool is_in_critical_section(const Memory& capture, Address entry);

  std::shared_ptr<const Memory> memory_;
  std::shared_ptr<const Vm> discovered_;
  const Memory& live_ = *memory_;
  const Vm& vm_ = *discovered_;
  Names names_;
  RecentStacks stacks_;
  OwnerNames owners_;
  ClassCache classes_;
  std::optional<Read<std::uint32_t>> pin_count_;  // its offset, once it has been searched for
};

}  // namespace pintrace::hotspot
