#pragma once

#include <map>
#include <optional>

#include "runtimes/decoder.hpp"
#include "runtimes/hotspot/vm_tables.hpp"
#include "system/kernel/kernel.hpp"

namespace pintrace::hotspot {

bool is_jvm(Pid pid);

// Traces unmodified HotSpot JVMs.
class HotspotRuntime final : public Runtime {
 public:
  explicit HotspotRuntime(Kernel& kernel) : kernel_(kernel) {}

  [[nodiscard]] bool needs_previews() const override { return true; }
  Attachment attach(Pid pid, const AddressSpace& space, const Mapping& mapping) override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder_for_strangers() const override { return nullptr; }
  void release_unused() override { symbols_.clear(); }

 private:
  Kernel& kernel_;
  std::map<FileId, NameTable> symbols_;  // needed only while a JVM starts, and quick to read again
  // Of the JVM that was last found starting, so that looking at it again is cheap.
  std::optional<std::pair<std::pair<Pid, Address>, VmTables>> starting_;
};

}  // namespace pintrace::hotspot
