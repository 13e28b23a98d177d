#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/time.hpp"
#include "system/process/mapped_file.hpp"

namespace pintrace {

struct Mapping {
  Address start = 0;
  Address end = 0;
  Address bias = 0;
  std::shared_ptr<const MappedFile> file;  // null if it is not open
  Nanos mapped_at{};
  std::shared_ptr<const MapEntry> unopened = nullptr;  // what it takes to open the file later

  [[nodiscard]] std::string_view path() const;
};

// The code of a process at one moment. It never changes: each event keeps the one from when it happened, so
// its frames are named rightly however long it waits to be decoded.
class AddressSpace {
 public:
  explicit AddressSpace(std::vector<Mapping> sorted = {});

  // Unique among all address spaces, so that it can key a cache.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] const std::vector<Mapping>& mappings() const { return mappings_; }
  [[nodiscard]] const Mapping* find(Address address) const;

  // The new mapping replaces whatever it overlaps.
  [[nodiscard]] std::shared_ptr<const AddressSpace> with(const Mapping& added) const;
  // Drops what was mapped before `read_at` and is not in `present`.
  [[nodiscard]] std::shared_ptr<const AddressSpace> pruned(const std::vector<MapEntry>& present,
                                                           Nanos read_at) const;

 private:
  std::uint64_t version_;
  std::vector<Mapping> mappings_;
};

}  // namespace pintrace
