#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace green::detail {

// A function that runs once. Unlike std::function it may be move-only, and a small one allocates nothing.
class Body {
 public:
  Body() = default;
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() { reset(); }

  template <class Function>
  void assign(Function&& function) {
    using Stored = std::decay_t<Function>;
    constexpr bool kFits = sizeof(Stored) <= kInlineSize;
    if constexpr (kFits && alignof(Stored) <= alignof(std::max_align_t)) {
      new (storage_.data()) Stored(std::forward<Function>(function));
      run_ = &run<Stored>;
      destroy_ = [](void* stored) { static_cast<Stored*>(stored)->~Stored(); };
    } else {
      assign([boxed = std::make_unique<Stored>(std::forward<Function>(function))] { (*boxed)(); });
    }
  }

  void operator()() { run_(storage_.data()); }

  void reset() noexcept {
    if (destroy_ != nullptr) std::exchange(destroy_, nullptr)(storage_.data());
  }

 private:
  static constexpr std::size_t kInlineSize = 64;

  template <class Stored>
  static void run(void* stored) {
    (*static_cast<Stored*>(stored))();
  }

  alignas(std::max_align_t) std::array<std::byte, kInlineSize> storage_{};
  void (*run_)(void*) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

}  // namespace green::detail
