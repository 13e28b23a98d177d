#pragma once

#include "formats/recording/encoding/messages.hpp"
#include "migrations/retired.pb.h"
#include "model/dump.hpp"

namespace pintrace::recording {

// Puts a dump of version 1 or 2 together from its parts. It throws Damage for one that makes no sense, or is
// too heavy.
class OldDumpAssembler {
 public:
  void add(const retired::DumpPart& part);
  // Version 1 has only the diagnosis.
  Dump finish(const retired::Diagnosis& message);

 private:
  void add_weight(std::size_t weight);
  std::shared_ptr<const Stack> read_stack(const std::string& bytes);
  void add_hold(const retired::DumpPart::Hold& hold, Dump& dump);

  std::optional<Dump> dump_;
  std::size_t weight_ = 0;
};

}  // namespace pintrace::recording
