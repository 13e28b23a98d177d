// A dump in a recording: its evidence, from which the rest is worked out anew, or else its words and lists.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "model/dump.hpp"
#include "model/evidence.hpp"

namespace pintrace::recording {

struct PackedDump {
  std::string bytes;
  bool has_evidence = false;
};

// All but its diagnosis. If the evidence takes more than `most_bytes` or a reader would refuse it, it stores
// the words and the lists. If those do too, it leaves out the ends of the lists, and the dump says so.
PackedDump pack_dump(const Dump& dump, std::size_t most_bytes);
std::string pack_diagnosis(const Diagnosis& diagnosis);

// These throw Damage.
std::variant<Evidence, Dump> unpack_dump(std::string_view bytes);
Diagnosis unpack_diagnosis(std::string_view bytes);

}  // namespace pintrace::recording
