#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/event.hpp"
#include "system/process/mapped_file.hpp"
#include "system/symbols/remote_symbols.hpp"

namespace pintrace {

// Unwinds and names the code of one file. Addresses are the file's own, and answers are cached.
class Module {
 public:
  explicit Module(std::shared_ptr<const MappedFile> file,
                  std::shared_ptr<LimitedProcess> reader = RemoteSymbols::shared_reader());

  // True once no process and no waiting event has the file any more.
  [[nodiscard]] bool is_unloaded() const { return file_.use_count() == 1; }

  BuildId build_id() { return {name_, symbols_.facts().build_id}; }
  // Whether a debug file could add something that is worth having.
  bool lacks_lines() { return origin_ != FrameOrigin::runtime && !symbols_.facts().has_lines; }
  bool has_names() { return symbols_.facts().has_names; }

  // The results of these two are good until the next call of the same.
  const UnwindRule* rule_at(Address address);
  // Innermost first; never empty.
  const std::vector<Frame>& frames_at(Address address);

 private:
  std::shared_ptr<const MappedFile> file_;
  std::string name_;
  FrameOrigin origin_;
  RemoteSymbols symbols_;
  std::unordered_map<Address, std::optional<UnwindRule>> rules_;
  std::unordered_map<Address, std::vector<Frame>> frames_;
  std::vector<Frame> latest_frames_;
  std::size_t rule_bytes_ = 0, frame_bytes_ = 0;
};

}  // namespace pintrace
