#include "platform/stack_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "platform/processor.hpp"

namespace green::detail {
namespace {

constexpr int kMadviseGuardInstall = 102;  // Linux 6.13
constexpr std::size_t kStacksPerMapping = 256;
constexpr std::size_t kMostResidentStacks = 2048;

// A guard made with mprotect costs two of the process's 65,530 mappings. Half are left to the application.
constexpr std::size_t kMostProtectedGuards = 16'000;
std::atomic<std::size_t> protected_guards_in_process{0};

std::size_t page_size() noexcept { return static_cast<std::size_t>(getpagesize()); }

template <class T>
void reserve_amortized(std::vector<T>& items, std::size_t count) {
  if (items.capacity() < count) items.reserve(2 * count);
}

}  // namespace

// An odd number of pages, so that the tops of the stacks spread over the sets of the TLB and the caches.
std::size_t StackPool::guard_size() noexcept {
  return (std::max<std::size_t>(kLeastGuardSize / page_size(), 3) | 1U) * page_size();
}

StackPool::StackPool(std::size_t stack_size)
    : stack_size_((stack_size + page_size() - 1) / page_size() * page_size()) {
  resident_.reserve(kMostResidentStacks);
}

StackPool::~StackPool() {
  for (const auto mapping : mappings_) munmap(mapping.data(), mapping.size());
  protected_guards_in_process -= protected_guards_;
}

std::byte* StackPool::take() noexcept {
  const std::lock_guard held(mutex_);
  auto& spare = resident_.empty() ? released_ : resident_;
  if (!spare.empty()) {
    std::byte* stack = spare.back();
    spare.pop_back();
    return stack;
  }
  if (uncut_.empty() && !map_more()) return nullptr;
  std::byte* start = uncut_.data();
  uncut_ = uncut_.subspan(guard_size() + stack_size_);
  guard(start);
  return start + guard_size();
}

void StackPool::give_back(std::span<std::byte* const> stacks) noexcept {
  const std::lock_guard held(mutex_);
  for (std::byte* stack : stacks) {
    if (resident_.size() < kMostResidentStacks) {
      resident_.push_back(stack);
    } else {
      madvise(stack, stack_size_, MADV_DONTNEED);
      released_.push_back(stack);
    }
  }
}

bool StackPool::map_more() noexcept {
  try {
    // Reserved now, so that giving a stack back cannot fail.
    reserve_amortized(mappings_, mappings_.size() + 1);
    reserve_amortized(released_, (mappings_.size() + 1) * kStacksPerMapping);
  } catch (const std::bad_alloc&) {
    return false;
  }
  const std::size_t size = kStacksPerMapping * (guard_size() + stack_size_);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return false;
  madvise(memory, size, MADV_NOHUGEPAGE);
  uncut_ = mappings_.emplace_back(static_cast<std::byte*>(memory), size);
  return true;
}

void StackPool::guard(std::byte* start) noexcept {
  if (madvise(start, guard_size(), kMadviseGuardInstall) == 0) return;
  if (protected_guards_in_process < kMostProtectedGuards && mprotect(start, guard_size(), PROT_NONE) == 0) {
    ++protected_guards_in_process;
    ++protected_guards_;
  }
}

}  // namespace green::detail
