#include <array>
#include <green/scopes.hpp>

#include "api/lifecycle.hpp"

namespace green {
namespace {

void open_scope(detail::Task& task, pintrace_scope& scope, pintrace_cause cause, const void* pc) noexcept {
  scope = {.size = sizeof scope, .cause = cause, .next = task.record.scopes, .pc = pc};
  __atomic_store_n(&task.record.scopes, &scope, __ATOMIC_RELEASE);
}

// Scopes need not end in the order in which they began.
void close_scope(detail::Task& task, const pintrace_scope& scope) noexcept {
  pintrace_scope** link = &task.record.scopes;
  while (*link != nullptr && *link != &scope) link = &(*link)->next;
  if (*link != nullptr) *link = scope.next;
}

}  // namespace

[[gnu::noinline]] NativeFrame::NativeFrame() : task_(&detail::current_task()) {
  ++task_->native_frames;
  open_scope(*task_, scope_, PINTRACE_CAUSE_NATIVE_FRAME, __builtin_return_address(0));
}

NativeFrame::~NativeFrame() {
  close_scope(*task_, scope_);
  --task_->native_frames;
}

[[gnu::noinline]] CriticalSection::CriticalSection() : task_(&detail::current_task()) {
  ++task_->critical_sections;
  open_scope(*task_, scope_, PINTRACE_CAUSE_CRITICAL_SECTION, __builtin_return_address(0));
}

CriticalSection::~CriticalSection() {
  close_scope(*task_, scope_);
  --task_->critical_sections;
}

[[gnu::noinline]] DeclaredPin::DeclaredPin(std::string_view phrase) : task_(&detail::current_task()) {
  open_scope(*task_, scope_, PINTRACE_CAUSE_DECLARED, __builtin_return_address(0));
  wait_.size = sizeof wait_;
  wait_.operation = PINTRACE_DECLARED;
  ++task_->declared_pins;
  if (!task_->is_green()) return;
  // One byte more than fits in a reason, so that the cut can be made between characters.
  std::array<char, PINTRACE_TEXT_SIZE + 1> text{};
  phrase.copy(text.data(), text.size() - 1);
  task_->carrier->begin_pin(*task_, wait_, task_->pin_causes(), text.data());
}

DeclaredPin::~DeclaredPin() {
  if (task_->is_green()) task_->carrier->end_pin();
  close_scope(*task_, scope_);
  --task_->declared_pins;
}

}  // namespace green
