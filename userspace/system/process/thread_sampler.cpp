#include "system/process/thread_sampler.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "system/arch/processor.hpp"

namespace pintrace {
namespace {

constexpr std::uint32_t kSampledStack = 48 * 1024;
constexpr std::size_t kSampleRing = std::size_t{128} * 1024;
constexpr std::uint64_t kSampledRegisters = 1ULL << processor::kSampledPc | 1ULL << processor::kSampledSp |
                                            1ULL << processor::kSampledFp |
                                            1ULL << processor::kSampledPosition;

// A sample of a thread that has registers of its own.
struct SampleRecord {
  perf_event_header header;
  std::uint64_t abi;
  std::array<std::uint64_t, 4> registers;  // in the order of their numbers
  std::uint64_t room;
  std::array<std::byte, kSampledStack> stack;
  std::uint64_t filled;

  [[nodiscard]] std::uint64_t at(unsigned number) const {
    return registers.at(static_cast<std::size_t>(std::popcount(kSampledRegisters & ((1ULL << number) - 1))));
  }
};

}  // namespace

std::optional<ThreadSampler> ThreadSampler::open(Pid tid, Nanos period) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period.count());
  attributes.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = kSampledRegisters;
  attributes.sample_stack_user = kSampledStack;
  attributes.exclude_kernel = 1;
  const long result = syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (result < 0) return std::nullopt;
  Fd event(static_cast<int>(result));
  const std::size_t size = system_page_size() + kSampleRing;
  void* ring = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (ring == MAP_FAILED) return std::nullopt;
  return ThreadSampler(std::move(event), {ring, [size](void* start) { munmap(start, size); }});
}

std::vector<ThreadSample> ThreadSampler::take() {
  auto& control = *static_cast<perf_event_mmap_page*>(ring_.get());
  const std::span data(static_cast<const std::byte*>(ring_.get()) + system_page_size(), kSampleRing);
  const auto copy = [&](std::uint64_t from, auto& into) {
    const auto bytes = std::as_writable_bytes(std::span(&into, 1));
    const auto first = data.subspan(from % kSampleRing);
    const std::size_t before_end = std::min(bytes.size(), first.size());
    std::ranges::copy(first.first(before_end), bytes.begin());
    std::ranges::copy(data.first(bytes.size() - before_end), bytes.subspan(before_end).begin());
  };
  std::vector<ThreadSample> samples;
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  perf_event_header header{};
  for (std::uint64_t at = control.data_tail; at < head; at += header.size) {
    copy(at, header);
    if (header.type != PERF_RECORD_SAMPLE || header.size != sizeof(SampleRecord)) continue;
    const auto record = std::make_unique<SampleRecord>();
    copy(at, *record);
    const auto stack = std::span(record->stack).first(std::min<std::size_t>(record->filled, kSampledStack));
    samples.push_back({{record->at(processor::kSampledPc), record->at(processor::kSampledSp),
                        record->at(processor::kSampledFp)},
                       record->at(processor::kSampledPosition),
                       {stack.begin(), stack.end()}});
  }
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  return samples;
}

}  // namespace pintrace
