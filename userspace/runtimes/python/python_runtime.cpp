#include "runtimes/python/python_runtime.hpp"

#include "base/text.hpp"
#include "runtimes/python/python_attachment.hpp"

namespace pintrace::python {
namespace {

bool may_have_interpreter(std::string_view path) {
  return base_name(path).starts_with("python") || base_name(path).starts_with("libpython");
}

}  // namespace

std::string PythonRuntime::program_in(std::span<const std::string> command) const {
  return may_have_interpreter(command.front()) ? python::program_in(command) : "";
}

bool PythonRuntime::foretells_layout(const MapEntry& entry) const { return may_have_interpreter(entry.path); }

const Mapping* PythonRuntime::find_mapping(const AddressSpace& space) const {
  constexpr std::size_t kMostRemembered = 256;
  if (files_.size() >= kMostRemembered) files_.clear();
  for (const Mapping& mapping : space.mappings()) {
    if (!mapping.file || !may_have_interpreter(mapping.file->path)) continue;
    const auto [known, added] = files_.try_emplace(mapping.file->id);
    if (added) known->second = Symbols::find(*mapping.file);
    if (known->second) return &mapping;
  }
  return nullptr;
}

// It is attached before it has started. A loop takes far longer to import than we do to follow.
Match PythonRuntime::recognize(const ProcessView& process) const {
  return find_mapping(*process.space) != nullptr ? Match::yes : Match::no;
}

std::unique_ptr<Attachment> PythonRuntime::attach(const ProcessView& process, Kernel& kernel) {
  const Mapping* mapping = find_mapping(*process.space);
  if (mapping == nullptr) throw Error("it has no Python");
  const Symbols symbols = files_.at(mapping->file->id).value();
  if (symbols.version == 0)
    throw NothingToTrace("its Python is too old; pintrace reads CPython 3.11 to 3.14");
  return std::make_unique<PythonAttachment>(process, symbols.moved_by(mapping->bias), kernel);
}

}  // namespace pintrace::python
