#pragma once

#include "formats/recording/messages.hpp"

namespace pintrace::recording {

// Puts a dump together from its parts. It throws Damage for one that makes no sense, or is too heavy.
class DumpAssembler {
 public:
  void add(const schema::DumpPart& part);
  // Nothing unless its first part has been added.
  std::optional<Dump> take();

 private:
  void add_weight(std::size_t weight);
  std::shared_ptr<const Stack> read_stack(const std::string& bytes);
  void add_hold(const schema::DumpPart::Hold& hold, Dump& dump);

  std::optional<Dump> dump_;
  std::size_t weight_ = 0;
};

}  // namespace pintrace::recording
