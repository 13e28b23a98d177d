#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "capture/kernel.hpp"
#include "decode/decoder.hpp"
#include "green/green_decoder.hpp"

namespace pintrace::green {

// Traces programs and libraries that have the probes of pintrace/probes.h.
class GreenRuntime final : public Runtime {
 public:
  // With `per_process`, other processes that run the same file do not even hit the probes.
  GreenRuntime(Kernel& kernel, bool per_process) : kernel_(kernel), per_process_(per_process) {}

  [[nodiscard]] capture_runtime kind() const override { return RUNTIME_GREEN; }
  [[nodiscard]] bool reports(EventType type) const override { return type != EventType::blocked; }
  Attachment attach(Pid pid, const Mapping& mapping) override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder_for_strangers() const override { return decoder_; }
  Links take_links() override;

 private:
  std::optional<Address> root_in(const MappedFile& file);

  Kernel& kernel_;
  bool per_process_;
  std::shared_ptr<GreenDecoder> decoder_ = std::make_shared<GreenDecoder>();
  std::map<FileId, std::optional<Address>> roots_;
  std::map<std::pair<FileId, std::optional<Pid>>, Links> attached_;
};

}  // namespace pintrace::green
