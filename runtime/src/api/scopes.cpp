#include <array>
#include <green/scopes.hpp>

#include "api/lifecycle.hpp"

namespace green {

NativeFrame::NativeFrame() : task_(&detail::current_task()) { ++task_->native_frames; }
NativeFrame::~NativeFrame() { --task_->native_frames; }

CriticalSection::CriticalSection() : task_(&detail::current_task()) { ++task_->critical_sections; }
CriticalSection::~CriticalSection() { --task_->critical_sections; }

DeclaredPin::DeclaredPin(std::string_view phrase) : task_(&detail::current_task()) {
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
  --task_->declared_pins;
}

}  // namespace green
