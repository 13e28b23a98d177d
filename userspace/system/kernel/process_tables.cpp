#include "system/kernel/process_tables.hpp"

#include <algorithm>
#include <ctime>

#include "system/kernel/iterators.hpp"

namespace pintrace {

Nanos time_of_ticks(std::uint64_t ticks) {
  static const Nanos kTick = [] {
    timespec tick{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return Nanos(tick.tv_nsec);
  }();
  constexpr std::uint64_t kMostTicks = std::uint64_t{1} << 38U;  // years, yet no overflow
  return kTick * static_cast<Nanos::rep>(std::min(ticks, kMostTicks));
}

Read<ListedThreads> ProcessTables::read_threads() const try {
  ListedThreads threads;
  run_iterator(threads_.get(), [&](std::span<const std::byte> bytes) {
    std::size_t used = 0;
    for (listed_thread thread{}; used + sizeof thread <= bytes.size(); used += sizeof thread) {
      std::memcpy(&thread, &bytes[used], sizeof thread);
      if (is_ours(thread.pid)) threads.emplace(thread.own_tid, thread);
    }
    return used;
  });
  if (threads.empty()) return Failed();
  return threads;
} catch (const Error&) {
  return Failed();
}

bool ProcessTables::visit_files(const std::function<void(const OpenFile&)>& visit) const try {
  OpenFile file{};
  open_file& record = file;
  int last = -1;
  run_iterator(files_.get(), [&](std::span<const std::byte> bytes) -> std::optional<std::size_t> {
    std::size_t used = 0;
    while (used + sizeof record <= bytes.size()) {
      std::memcpy(&record, &bytes[used], sizeof record);
      const auto rest = bytes.subspan(used + sizeof record);
      if (rest.size() < record.name_size) break;
      used += sizeof record + record.name_size;
      if (!is_ours(record.pid)) continue;
      // Linux 6.1 goes through the table twice, and any kernel once for each thread if the first has ended.
      if (record.fd <= last) return std::nullopt;
      last = record.fd;
      file.unix_name.assign(reinterpret_cast<const char*>(rest.data()), record.name_size);
      visit(file);
    }
    return used;
  });
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace pintrace
