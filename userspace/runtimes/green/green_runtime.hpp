#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "runtimes/decoder.hpp"
#include "runtimes/green/green_decoder.hpp"
#include "system/kernel/kernel.hpp"

namespace pintrace::green {

// Traces programs and libraries that have the probes of pintrace/probes.h.
class GreenRuntime final : public Runtime {
 public:
  // With `per_process`, other processes that run the same file do not even hit the probes.
  GreenRuntime(Kernel& kernel, bool per_process) : kernel_(kernel), per_process_(per_process) {}

  Attachment attach(Pid pid, const AddressSpace& space, const Mapping& mapping) override;
  [[nodiscard]] std::shared_ptr<Decoder> decoder_for_strangers() const override {
    return std::make_shared<GreenDecoder>();
  }
  std::vector<Capture> take_open_waits(const std::function<bool(Pid)>& of, Nanos until) override;
  void look_again(Pid pid, const AddressSpace& space) override;
  void forget(Pid pid) override;
  void release_unused() override;
  Links take_links() override;

 private:
  struct Probes {
    Links links;
    std::weak_ptr<const MappedFile> file;
    Nanos last_mapped{};
  };

  std::optional<Address> root_in(const MappedFile& file);
  std::vector<Address> roots_in(const AddressSpace& space) const;
  // Returns whether there are any.
  bool adopt_carriers(Pid pid, Address root);

  Kernel& kernel_;
  bool per_process_;
  std::map<FileId, std::optional<Address>> roots_;
  std::map<std::pair<FileId, std::optional<Pid>>, Probes> attached_;
};

}  // namespace pintrace::green
