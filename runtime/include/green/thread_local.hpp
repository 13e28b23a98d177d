#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace green {

namespace detail {
// The caller's value under `key`, or null.
void* find_local(const std::shared_ptr<void>& key);
void* add_local(const std::shared_ptr<void>& key, std::shared_ptr<void> value);
}  // namespace detail

// A value for each green or OS thread, made on first use and destroyed when the thread ends. Use it instead
// of `thread_local`, which belongs to whichever carrier the thread is on.
template <class T>
class ThreadLocal {
 public:
  ThreadLocal() : ThreadLocal([] { return T(); }) {}
  explicit ThreadLocal(std::function<T()> make) : make_(std::move(make)) {}
  ThreadLocal(const ThreadLocal&) = delete;
  ThreadLocal& operator=(const ThreadLocal&) = delete;
  ~ThreadLocal() = default;

  T& get() const {
    void* value = detail::find_local(key_);
    if (value == nullptr) value = detail::add_local(key_, std::shared_ptr<T>(new T(make_())));
    return *static_cast<T*>(value);
  }
  T& operator*() const { return get(); }
  T* operator->() const { return &get(); }

 private:
  std::function<T()> make_;
  std::shared_ptr<void> key_ = std::make_shared<char>();
};

}  // namespace green
