// Scopes in which a green thread keeps its carrier while it waits. They nest, and cost an OS thread nothing.
#pragma once

#include <pintrace/probes.h>

#include <string_view>

namespace green {

namespace detail {
struct Task;
}

// Marks foreign code on the stack that is tied to its OS thread.
class NativeFrame {
 public:
  NativeFrame();
  NativeFrame(const NativeFrame&) = delete;
  NativeFrame& operator=(const NativeFrame&) = delete;
  ~NativeFrame();

 private:
  detail::Task* task_;
  pintrace_scope scope_{};
};

// Keeps the thread on its carrier.
class CriticalSection {
 public:
  CriticalSection();
  CriticalSection(const CriticalSection&) = delete;
  CriticalSection& operator=(const CriticalSection&) = delete;
  ~CriticalSection();

 private:
  detail::Task* task_;
  pintrace_scope scope_{};
};

// The whole scope is one pin: put it around a blocking call that the runtime cannot see. Traces show `phrase`
// as the reason, and the thread's queued neighbours move to other carriers at once.
class DeclaredPin {
 public:
  explicit DeclaredPin(std::string_view phrase);
  DeclaredPin(const DeclaredPin&) = delete;
  DeclaredPin& operator=(const DeclaredPin&) = delete;
  ~DeclaredPin();

 private:
  detail::Task* task_;
  pintrace_scope scope_{};
  pintrace_wait wait_{};
};

}  // namespace green
