#include "evidence/limits.hpp"

#include "system/process/limits.hpp"

namespace pintrace {

DescriptorCount::DescriptorCount(Pid pid) : most_(read_descriptor_limit(pid)) {}

// One that was opened before the limit was lowered may lie above it, and takes up no room.
void DescriptorCount::add(int fd) {
  if (most_ && static_cast<std::uint64_t>(fd) < *most_) ++open_;
}

Read<Limit> DescriptorCount::reached_limit() const {
  if (!most_) return Failed();
  if (open_ < *most_) return Absent();
  return Limit{LimitKind::descriptors, "ulimit -n", *most_};
}

void add_limit(Snapshot& snapshot, const Read<Limit>& limit) {
  if (limit) snapshot.limits.push_back(*limit);
  if (limit.has_failed()) snapshot.note_gap("its limits, which could not be read");
}

void add_group_limits(Snapshot& snapshot, Pid pid, std::uint32_t short_of_memory) {
  add_limit(snapshot, read_reached_pids_limit(pid));
  if (short_of_memory == 0) return;
  const Read<Limit> memory = read_reached_memory_limit(pid);
  add_limit(snapshot, memory);
  if (memory) snapshot.limits.back().stalled = short_of_memory;
}

}  // namespace pintrace
