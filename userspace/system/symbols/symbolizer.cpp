#include "system/symbols/symbolizer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "system/arch/processor.hpp"
#include "system/process/vdso.hpp"
#include "system/symbols/module.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostCachedFrames = 32'768;

// Boost.Context and glibc leave these at the bottom of a new stack, with no rule that says so.
bool starts_a_fiber(const Frame& frame) {
  return frame.function == "make_fcontext" || frame.function == "__start_context";
}

}  // namespace

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

Module* Symbolizer::module_of(const Mapping* mapping) {
  if (mapping == nullptr || !mapping->file) return nullptr;
  KeptModule& kept = modules_[mapping->file.get()];
  if (!kept.module) kept.module = std::make_unique<Module>(mapping->file);
  kept.last_epoch = epoch_;
  return kept.module.get();
}

NativeStack Symbolizer::unwind(const AddressSpace& space, Registers registers, const Memory& stack) {
  constexpr std::size_t kUsualDepth = 32;
  NativeStack native;
  native.code.reserve(kUsualDepth);
  native.ends.reserve(kUsualDepth);
  native.start = registers.sp;
  native.truncated = true;
  for (bool interrupted = true; registers.pc != 0 && native.code.size() < kMostFrames;) {
    native.last = registers;
    const Address code = interrupted ? registers.pc : registers.pc - 1;
    const Mapping* mapping = space.find(code);
    Module* module = module_of(mapping);
    const UnwindRule* rule = module != nullptr ? module->rule_at(code - mapping->bias) : nullptr;
    std::optional<Registers> caller;
    if (rule != nullptr && !rule->is_outermost()) {
      caller = rule->caller_of(registers, stack);
    } else if (rule == nullptr && module != nullptr && !processor::kVdsoDescribesFrames &&
               mapping->file->path == kVdsoName) {
      caller = caller_by_frame_record(registers, stack);
    }
    native.code.push_back(code);
    native.ends.push_back(caller ? caller->sp : registers.sp);
    if (!caller || caller->pc == 0) {
      native.truncated = rule == nullptr || !(rule->is_outermost() || caller);
      break;
    }
    interrupted = rule != nullptr && rule->is_signal_frame();
    // A function that returns by the link register may have no frame.
    if (caller->sp < registers.sp + (registers.link != 0 ? 0 : 1) && !interrupted) break;
    registers = *caller;
  }
  return native;
}

std::vector<Frame> Symbolizer::frames_at(const AddressSpace& space, Address code) {
  const Mapping* mapping = space.find(code);
  if (Module* module = module_of(mapping)) return module->frames_at(code - mapping->bias);
  return {Frame{fmt::format("{:#x}", code), {}, 0, {}, code, FrameOrigin::own}};
}

const NamedStack& Symbolizer::name(const AddressSpace& space, const NativeStack& native, Polish polish) {
  std::vector<Address> key;
  key.reserve(native.code.size() + 3);
  key = native.code;
  key.insert(key.end(), {Address{native.truncated}, space.version(), reinterpret_cast<Address>(polish)});
  if (const auto known = stacks_.find(key); known != stacks_.end()) return known->second;

  Stack stack{{}, native.truncated};
  NamedStack named;
  for (const Address code : native.code) {
    named.first_frame.push_back(static_cast<int>(stack.frames.size()));
    std::ranges::move(frames_at(space, code), std::back_inserter(stack.frames));
    Module* module = module_of(space.find(code));
    if (module != nullptr && module->lacks_lines() &&
        std::ranges::count(stack.build_ids, stack.frames.back().module, &BuildId::module) == 0)
      stack.build_ids.push_back(module->build_id());
  }
  named.first_frame.push_back(static_cast<int>(stack.frames.size()));
  if (!stack.frames.empty() && starts_a_fiber(stack.frames.back())) stack.truncated = false;
  const auto dropped = static_cast<int>(polish(stack.frames));
  stack.frames.erase(stack.frames.begin(), stack.frames.begin() + dropped);
  for (int& first : named.first_frame) first -= dropped;

  if (cached_frames_ > kMostCachedFrames) {
    stacks_.clear();
    cached_frames_ = 0;
  }
  cached_frames_ += stack.frames.size() + 1;
  named.stack = std::make_shared<const Stack>(std::move(stack));
  return stacks_.emplace(std::move(key), std::move(named)).first->second;
}

void Symbolizer::end_epoch() {
  stacks_.clear();
  cached_frames_ = 0;
  std::erase_if(modules_, [&](const auto& entry) {
    return entry.second.last_epoch < epoch_ && entry.second.module->is_unloaded();
  });
  ++epoch_;
}

}  // namespace pintrace
