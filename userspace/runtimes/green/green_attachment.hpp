#pragma once

#include <set>

#include "runtimes/green/green_decoder.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace::green {

// Reads the records of a process's libraries, given the address of each one's root.
class GreenAttachment : public Attachment {
 public:
  explicit GreenAttachment(std::shared_ptr<const Memory> live) : live_(std::move(live)) {}

  // Returns whether any is new.
  bool set_roots(const std::set<Address>& roots);

  [[nodiscard]] bool is_late() const override { return false; }
  FoundCarriers find_carriers() override;
  Read<std::vector<Load>> read_loads() override;
  [[nodiscard]] bool copy_open_event(Capture& capture) override;
  [[nodiscard]] std::optional<int> awaited_descriptor(const Capture& capture) override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder() override { return decoder_; }
  [[nodiscard]] std::unique_ptr<ThreadReader> thread_reader(const ProcessView& process) const override;

 private:
  std::shared_ptr<const Memory> live_;
  std::vector<Address> roots_;
  std::set<Pid> registered_;  // by their own tids
  std::shared_ptr<Decoder> decoder_ = std::make_shared<GreenDecoder>();
};

}  // namespace pintrace::green
