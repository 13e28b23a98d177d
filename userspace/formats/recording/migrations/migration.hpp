// Earlier versions of the format. Nothing outside this folder knows how they differ from today's.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/recording/migrations/old_dumps.hpp"

namespace pintrace::recording {

inline constexpr std::uint32_t kOldestVersion = 1;

// Rewrites the blocks of one chunk of an earlier version as today's. It throws Damage.
class Migration {
 public:
  explicit Migration(std::uint32_t version) : version_(version) {}

  // `block` has been parsed from `bytes`.
  void apply(std::string_view bytes, schema::Block& block);

 private:
  std::uint32_t version_;
  OldDumpAssembler dump_;
};

}  // namespace pintrace::recording
