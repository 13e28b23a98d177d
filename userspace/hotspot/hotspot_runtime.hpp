#pragma once

#include <map>
#include <optional>

#include "capture/kernel.hpp"
#include "decode/decoder.hpp"
#include "hotspot/vm_tables.hpp"

namespace pintrace::hotspot {

// Traces unmodified HotSpot JVMs.
class HotspotRuntime final : public Runtime {
 public:
  explicit HotspotRuntime(Kernel& kernel) : kernel_(kernel) {}

  [[nodiscard]] capture_runtime kind() const override { return RUNTIME_HOTSPOT; }
  [[nodiscard]] bool reports(EventType type) const override {
    return type == EventType::pinned || type == EventType::blocked;
  }
  Attachment attach(Pid pid, const Mapping& mapping) override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder_for_strangers() const override { return nullptr; }
  Links take_links() override { return {}; }

 private:
  Kernel& kernel_;
  std::map<FileId, NameTable> symbols_;
  // Of the JVM that was last found starting, so that looking at it again is cheap.
  std::optional<std::pair<std::pair<Pid, Address>, VmTables>> starting_;
};

}  // namespace pintrace::hotspot
