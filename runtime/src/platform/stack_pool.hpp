#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

namespace green::detail {

// Stacks of one size, cut from large mappings, each above a guard. A stack is named by its lowest address.
class StackPool {
 public:
  static std::size_t guard_size() noexcept;

  explicit StackPool(std::size_t stack_size);
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool();

  [[nodiscard]] std::size_t stack_size() const noexcept { return stack_size_; }

  // Returns null when out of memory.
  std::byte* take() noexcept;
  void give_back(std::span<std::byte* const> stacks) noexcept;

 private:
  bool map_more() noexcept;
  void guard(std::byte* start) noexcept;

  std::size_t stack_size_;
  std::mutex mutex_;
  std::vector<std::span<std::byte>> mappings_;
  std::span<std::byte> uncut_;
  std::vector<std::byte*> resident_;
  std::vector<std::byte*> released_;
  std::size_t protected_guards_ = 0;
};

}  // namespace green::detail
