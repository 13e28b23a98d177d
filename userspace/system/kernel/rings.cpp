#include "system/kernel/rings.hpp"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include <cstring>
#include <numeric>

namespace pintrace {

void Rings::Unmap::operator()(void* pages) const { munmap(pages, size); }

Rings::Pages Rings::map(const Fd& ring, std::size_t offset, std::size_t size, int protection) {
  void* pages = mmap(nullptr, size, protection, MAP_SHARED, ring.get(), static_cast<off_t>(offset));
  if (pages == MAP_FAILED) throw system_error("map a BPF ring buffer");
  return {pages, Unmap{size}};
}

Rings::Rings(int cpus, std::size_t size) : size_(size) {
  // The second copy of the data is mapped only as far as the longest record can reach.
  const std::size_t page = system_page_size();
  const std::size_t longest_record = (CAPTURE_BODY_SIZE / page + 1) * page;
  for (int cpu = 0; cpu < cpus; ++cpu) {
    Fd fd = Fd::checked(
        bpf_map_create(BPF_MAP_TYPE_RINGBUF, "pintrace_ring", 0, 0, static_cast<__u32>(size), nullptr),
        "create a BPF ring buffer");
    Pages consumer = map(fd, 0, page, PROT_READ | PROT_WRITE);
    Pages producer = map(fd, page, page + size + std::min(size, longest_record), PROT_READ);
    rings_.push_back({std::move(fd), std::move(consumer), std::move(producer)});
  }
}

std::vector<int> Rings::fds() const {
  std::vector<int> fds;
  fds.reserve(rings_.size());
  for (const Ring& ring : rings_) fds.push_back(ring.fd.get());
  return fds;
}

void Rings::install(int map) const {
  const std::vector<int> values = fds();
  std::vector<__u32> cpus(values.size());
  std::iota(cpus.begin(), cpus.end(), 0);
  auto count = static_cast<__u32>(cpus.size());
  // In one call, since the kernel waits out a grace period after each. Not every kernel can do that.
  if (bpf_map_update_batch(map, cpus.data(), values.data(), &count, nullptr) == 0) return;
  for (const __u32 cpu : cpus) {
    if (bpf_map_update_elem(map, &cpu, &values[cpu], BPF_ANY) != 0)
      throw system_error("install the BPF ring buffers");
  }
}

bool Rings::drain(const std::function<void(Capture)>& take) {
  bool complete = true;
  for (const Ring& ring : rings_) {
    auto* consumed = static_cast<std::uint64_t*>(ring.consumer.get());
    const auto* data = static_cast<const std::byte*>(ring.producer.get()) + system_page_size();
    const std::uint64_t end =
        __atomic_load_n(static_cast<std::uint64_t*>(ring.producer.get()), __ATOMIC_ACQUIRE);
    for (std::uint64_t position = *consumed; position != end;) {
      const std::byte* record = data + position % size_;
      const std::uint32_t size =
          __atomic_load_n(reinterpret_cast<const std::uint32_t*>(record), __ATOMIC_ACQUIRE);
      if ((size & BPF_RINGBUF_BUSY_BIT) != 0) {
        complete = false;
        break;
      }
      const std::span bytes(record + BPF_RINGBUF_HDR_SZ, size);
      Capture capture = Capture::unpack(bytes);
      position += BPF_RINGBUF_HDR_SZ + size;  // captures are multiples of 8 bytes
      __atomic_store_n(consumed, position, __ATOMIC_RELEASE);
      take(std::move(capture));
    }
  }
  return complete;
}

}  // namespace pintrace
