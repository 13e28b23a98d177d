#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace green {

namespace detail {
void run_on_pool(const std::function<void()>& work);
}

// Runs a call that blocks its OS thread (file I/O, name lookup, a database driver) on a pool, while the
// caller unmounts. Returns its result by value, or throws what it threw. Not interruptible.
template <class Function>
auto blocking(Function&& function) {
  using Result = std::decay_t<std::invoke_result_t<Function&>>;
  if constexpr (std::is_void_v<Result>) {
    detail::run_on_pool([&] { function(); });
  } else {
    std::optional<Result> result;
    detail::run_on_pool([&] { result.emplace(function()); });
    return std::move(result).value();
  }
}

}  // namespace green
