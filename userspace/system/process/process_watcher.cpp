#include "system/process/process_watcher.hpp"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cstring>

#include "system/process/perf_events.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kDataSize = std::size_t{256} * 1024;  // whole pages of any size

// The layouts are those in linux/perf_event.h. Each record ends with its time.
struct TaskRecord {
  perf_event_header header;
  std::uint32_t pid, parent_pid, tid, parent_tid;
};
struct NameRecord {
  perf_event_header header;
  std::uint32_t pid, tid;
};
struct MapRecord {
  perf_event_header header;
  std::uint32_t pid, tid;
  std::uint64_t start, size, offset;
  std::uint32_t major, minor;
  std::uint64_t inode, generation;
  std::uint32_t protection, flags;
};

template <class T>
T field(std::span<const std::byte> record, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, &record[offset], std::min(sizeof value, record.size() - offset));
  return value;
}

std::string text_at(std::span<const std::byte> record, std::size_t offset) {
  const char* text = reinterpret_cast<const char*>(&record[offset]);
  return {text, strnlen(text, record.size() - offset)};
}

std::optional<ProcessChange> parse(std::span<const std::byte> record) {
  using Kind = ProcessChange::Kind;
  const auto task = field<TaskRecord>(record);
  ProcessChange change;
  change.time = Nanos(field<std::int64_t>(record, record.size() - sizeof(std::int64_t)));
  change.pid = task.pid;
  switch (task.header.type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      if (task.pid != task.tid) return std::nullopt;
      change.kind = task.header.type == PERF_RECORD_FORK ? Kind::forked : Kind::leader_exited;
      change.parent = task.parent_pid;
      return change;
    case PERF_RECORD_COMM:
      if ((task.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) return std::nullopt;
      change.kind = Kind::executed;
      change.name = text_at(record, sizeof(NameRecord));
      return change;
    case PERF_RECORD_MMAP2: {
      const auto map = field<MapRecord>(record);
      if (map.inode == 0) return std::nullopt;
      change.kind = Kind::mapped;
      change.entry = {map.start, map.start + map.size,       map.offset, makedev(map.major, map.minor),
                      map.inode, text_at(record, sizeof map)};
      return change;
    }
    case PERF_RECORD_LOST:
      return change;
    default:
      return std::nullopt;
  }
}

void copy_from_ring(const std::byte* ring, std::uint64_t position, std::span<std::byte> into) {
  const std::size_t offset = position % kDataSize;
  const std::size_t before_wrap = std::min(into.size(), kDataSize - offset);
  std::memcpy(into.data(), ring + offset, before_wrap);
  std::memcpy(into.data() + before_wrap, ring, into.size() - before_wrap);
}

}  // namespace

void ProcessWatcher::Unmap::operator()(void* pages) const { munmap(pages, system_page_size() + kDataSize); }

ProcessWatcher::ProcessWatcher() {
  perf_event_attr attributes{};
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
  attributes.sample_id_all = attributes.use_clockid = attributes.watermark = 1;
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.wakeup_watermark = 1;
  for (Fd& fd : open_on_each_cpu(PERF_COUNT_SW_DUMMY, attributes, "watch processes with perf_event_open")) {
    void* pages =
        mmap(nullptr, system_page_size() + kDataSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
    if (pages == MAP_FAILED && errno == EPERM)
      throw Error(
          "the perf buffers exceed the limit on locked memory; raise it (ulimit -l), or grant CAP_IPC_LOCK");
    if (pages == MAP_FAILED) throw system_error("map a perf buffer");
    buffers_.push_back({std::move(fd), std::unique_ptr<void, Unmap>(pages)});
  }
}

std::vector<int> ProcessWatcher::fds() const {
  std::vector<int> fds;
  fds.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) fds.push_back(buffer.fd.get());
  return fds;
}

void ProcessWatcher::drain(const std::function<void(ProcessChange)>& take) {
  for (const Buffer& buffer : buffers_) {
    auto* control = static_cast<perf_event_mmap_page*>(buffer.pages.get());
    const std::byte* ring = static_cast<const std::byte*>(buffer.pages.get()) + system_page_size();
    const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t tail = control->data_tail; tail != head; tail += record_.size()) {
      perf_event_header header{};
      copy_from_ring(ring, tail, std::as_writable_bytes(std::span(&header, 1)));
      record_.resize(header.size);
      copy_from_ring(ring, tail, record_);
      if (auto change = parse(record_)) take(std::move(*change));
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
  }
}

}  // namespace pintrace
