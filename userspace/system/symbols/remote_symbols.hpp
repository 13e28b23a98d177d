#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "system/process/mapped_file.hpp"
#include "system/symbols/limited_process.hpp"
#include "system/symbols/source_index.hpp"
#include "system/symbols/unwind_rule.hpp"

namespace pintrace {

// The FileSymbols of one file, in a LimitedProcess. A file that is too much for that loses its lines, and if
// it still is, all the rest.
class RemoteSymbols {
 public:
  struct Facts {
    std::string build_id;
    bool has_lines = false;
    bool has_names = false;
  };

  static std::shared_ptr<LimitedProcess> make_reader(LimitedProcess::Limits limits);
  // One for all files, so that its limit holds for them together.
  static std::shared_ptr<LimitedProcess> shared_reader();

  // The file must outlive this.
  RemoteSymbols(const MappedFile& file, bool with_lines, std::shared_ptr<LimitedProcess> reader);
  RemoteSymbols(const RemoteSymbols&) = delete;
  RemoteSymbols& operator=(const RemoteSymbols&) = delete;
  ~RemoteSymbols();

  Facts facts();
  // These fail while no process can be started.
  Read<std::string> rule_at(Address address);  // for UnwindRule::from_bytes
  Read<std::vector<SourceFrame>> frames_at(Address address);

 private:
  enum class Question : std::uint8_t { facts, rule, frames, forget };
  enum class Detail : std::uint8_t { nothing, names, lines };
  struct Request;
  class Server;

  Read<std::string> ask(Question question, Address address);

  const MappedFile& file_;
  Detail detail_;
  std::shared_ptr<LimitedProcess> reader_;
  std::optional<Facts> facts_;
};

}  // namespace pintrace
