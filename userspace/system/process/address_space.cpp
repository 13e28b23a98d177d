#include "system/process/address_space.hpp"

#include <algorithm>
#include <atomic>

namespace pintrace {
namespace {

std::atomic<std::uint64_t> next_version{1};

}  // namespace

std::string_view Mapping::path() const {
  if (file) return file->path;
  return unopened ? without_deleted_mark(unopened->path) : "";
}

AddressSpace::AddressSpace(std::vector<Mapping> sorted)
    : version_(next_version++), mappings_(std::move(sorted)) {}

const Mapping* AddressSpace::find(Address address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

std::shared_ptr<const AddressSpace> AddressSpace::with(const Mapping& added) const {
  std::vector<Mapping> result;
  result.reserve(mappings_.size() + 2);
  for (const Mapping& old : mappings_) {
    if (old.start < added.start) result.emplace_back(old).end = std::min(old.end, added.start);
  }
  result.push_back(added);
  for (const Mapping& old : mappings_) {
    if (old.end > added.end) result.emplace_back(old).start = std::max(old.start, added.end);
  }
  const auto space = std::make_shared<const AddressSpace>(std::move(result));
  // The loader's first mapping spans the gaps between its segments, and the vDSO may lie in one.
  const auto lasting = std::ranges::find(mappings_, Nanos::max(), &Mapping::mapped_at);
  const bool covers_it = lasting != mappings_.end() && added.mapped_at != Nanos::max() &&
                         added.start < lasting->end && lasting->start < added.end;
  return covers_it ? space->with(*lasting) : space;
}

std::shared_ptr<const AddressSpace> AddressSpace::pruned(const std::vector<MapEntry>& present,
                                                         Nanos read_at) const {
  std::vector<Mapping> result = mappings_;
  std::erase_if(result, [&](const Mapping& mapping) {
    const auto next = std::ranges::upper_bound(present, mapping.start, {}, &MapEntry::end);
    return mapping.mapped_at < read_at && (next == present.end() || next->start >= mapping.end);
  });
  return std::make_shared<const AddressSpace>(std::move(result));
}

}  // namespace pintrace
