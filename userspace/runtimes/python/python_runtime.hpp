#pragma once

#include <map>

#include "runtimes/python/interpreter.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace::python {

// Traces the event loops of unmodified CPython programs.
class PythonRuntime final : public Runtime {
 public:
  [[nodiscard]] Match recognize(const ProcessView& process) const override;
  std::unique_ptr<Attachment> attach(const ProcessView& process, Kernel& kernel) override;
  [[nodiscard]] bool has_only_loops() const override { return true; }
  [[nodiscard]] std::string program_in(std::span<const std::string> command) const override;
  [[nodiscard]] bool foretells_layout(const MapEntry& entry) const override;
  [[nodiscard]] bool foretells_events(const MapEntry& /*entry*/) const override { return false; }

 private:
  // The one with the interpreter, or null.
  [[nodiscard]] const Mapping* find_mapping(const AddressSpace& space) const;

  mutable std::map<FileId, std::optional<Symbols>> files_;
};

}  // namespace pintrace::python
