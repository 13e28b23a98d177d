#pragma once

#include <map>
#include <optional>

#include "runtimes/hotspot/vm/offsets.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace::hotspot {

// Traces unmodified HotSpot JVMs.
class HotspotRuntime final : public Runtime {
 public:
  [[nodiscard]] Match recognize(const ProcessView& process) const override;
  std::unique_ptr<Attachment> attach(const ProcessView& process, Kernel& kernel) override;
  [[nodiscard]] std::string program_in(std::span<const std::string> command) const override;
  [[nodiscard]] bool foretells_layout(const MapEntry& entry) const override;

 private:
  // What is the same for all JVMs that run one libjvm.so. It makes asking after a starting one cheap.
  struct KnownFile {
    NameTable symbols;
    std::optional<StartOffsets> start;
  };

  KnownFile& known(const MappedFile& file) const;

  mutable std::map<FileId, KnownFile> files_;
};

}  // namespace pintrace::hotspot
