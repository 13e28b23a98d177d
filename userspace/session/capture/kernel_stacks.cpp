#include "session/capture/kernel_stacks.hpp"

namespace pintrace {
namespace {

// The way from the scheduler, or from the timer's interrupt, to our program.
bool leads_to_tracer(std::string_view function) {
  return function.starts_with("bpf_") || function.starts_with("__bpf_") ||
         function.starts_with("__traceiter_") || function.starts_with("asm_sysvec_");
}

}  // namespace

std::shared_ptr<const Stack> KernelStacks::of(const Capture& capture) {
  constexpr std::size_t kMostRemembered = 4096;
  if (capture.header.kind != KIND_BLOCKED && !capture.has(CAPTURE_FOR_RUN)) return nullptr;
  const auto side = capture.kernel();
  if (!side) return nullptr;
  const Addresses addresses = std::to_array(side->stack);
  if (stacks_.size() == kMostRemembered) stacks_.clear();
  const auto [entry, added] = stacks_.try_emplace(addresses);
  if (!added) return entry->second;
  Stack stack{{}, addresses.back() != 0};
  for (const Address address : addresses) {
    if (address == 0) break;
    // The addresses themselves are left out, since they would give away where the kernel is.
    const Frame& frame = stack.frames.emplace_back(
        Frame{kernel_.function_at(address - 1), {}, 0, "[kernel]", 0, FrameOrigin::runtime});
    if (leads_to_tracer(frame.function) || frame.function.starts_with("0x")) stack.frames.clear();
  }
  if (!stack.frames.empty()) entry->second = std::make_shared<const Stack>(std::move(stack));
  return entry->second;
}

}  // namespace pintrace
