#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "runtimes/runtime.hpp"

namespace pintrace::green {

// Traces programs and libraries that have the probes of pintrace/probes.h.
class GreenRuntime final : public Runtime {
 public:
  [[nodiscard]] Match recognize(const ProcessView& process) const override;
  std::unique_ptr<Attachment> attach(const ProcessView& process, Kernel& kernel) override;
  [[nodiscard]] std::shared_ptr<Decoder> fallback_decoder() const override;
  std::size_t polish(std::span<Frame> frames, const Event& event) const override;
  void forget(Pid pid) override;
  void release_unused() override;
  void detach() override { attached_.clear(); }

 private:
  class InProcess;

  // A file that has the runtime's root record.
  struct Library {
    Address root = 0;
    std::optional<Error> refusal;
  };
  struct Probes {
    Links links;
    std::weak_ptr<const MappedFile> file;
    Nanos last_mapped{};
  };

  // Null for any other file.
  const Library* library_in(const Mapping& mapping) const;
  // Returns whether they were not attached yet.
  bool attach_probes(const Mapping& mapping, Pid pid, Kernel& kernel);

  mutable std::map<FileId, std::optional<Library>> libraries_;
  std::map<std::pair<FileId, std::optional<Pid>>, Probes> attached_;
};

}  // namespace pintrace::green
