// The frame layouts are those of frame_x86.hpp and frame_aarch64.hpp in the JDK.
#include "runtimes/hotspot/stacks/stack_walker.hpp"

#include <algorithm>

#include "bpf/runtimes/hotspot_pointers.h"
#include "runtimes/hotspot/vm/heap.hpp"
#include "system/arch/processor.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::size_t kMostFrames = JavaStack::kMostFrames;
constexpr Address kWord = sizeof(Address);
constexpr std::string_view kFirstFrame = "jdk.internal.vm.Continuation.enter";
constexpr std::string_view kInitializer = ".<clinit>";

// Words below an interpreted frame's frame pointer.
constexpr Address kSenderSp = 1, kMethod = 3;
using processor::kBytecodePointer;
using processor::kLocals;
using processor::kMonitorTop;

// The JVM calls these while it resolves a name.
bool loads_or_links(std::string_view function) {
  return function.ends_with(".loadClass") || function.starts_with("java.lang.invoke.MethodHandleNatives.");
}

class Walker {
 public:
  Walker(const Vm& vm, Names& names, const Memory& capture)
      : vm_(vm), names_(names), memory_(capture), heap_(vm, capture) {
    constexpr std::size_t kUsualDepth = 64;
    result_.found.reserve(kUsualDepth);
    result_.classes.reserve(kUsualDepth);
    result_.positions.reserve(kUsualDepth);
  }

  JavaStack walk(Address java_thread, const Interruption& interrupted) {
    const bool anchored = word(java_thread + vm_.layout.anchor) != 0;
    if (anchored) resume_at(java_thread + vm_.layout.anchor);
    if ((anchored || start_anywhere(interrupted)) && walk_on() == Step::frozen_frames_follow)
      walk_chunks(heap_.frozen_frames_of(heap_.follow_handle(java_thread + vm_.layout.vthread).value_or(0)));
    if (!anchored) cut_at_first_doubt();
    return finish();
  }

  JavaStack walk_frozen(std::span<const Chunk> chunks, std::vector<Address>& decisive) {
    decisive_ = &decisive;
    walk_chunks(chunks);
    return finish();
  }

  std::optional<std::vector<FrameWords>> find_words(Address java_thread, std::span<const Chunk> chunks) {
    std::vector<Address> decisive;
    words_.emplace();
    const JavaStack java = java_thread != 0 ? walk(java_thread, {}) : walk_frozen(chunks, decisive);
    return java.stack.truncated && java.found.size() < kMostFrames ? std::nullopt : std::move(words_);
  }

 private:
  enum class Step { go_on, frozen_frames_follow, stop };

  // A word that the way of the walk depends on.
  [[nodiscard]] Address word(Address address) const {
    if (decisive_ != nullptr) decisive_->push_back(address);
    return data(address);
  }
  [[nodiscard]] Address data(Address address) const { return memory_.read_or_zero(address); }
  [[nodiscard]] Address slot(Address below) const { return word(fp_ - below * kWord); }
  [[nodiscard]] bool frozen() const { return chunk_end_ != 0; }
  // JDK 17 has its address, and later ones its distance.
  [[nodiscard]] Address first_local() const {
    return slot(kLocals) > fp_ ? slot(kLocals) : fp_ + slot(kLocals) * kWord;
  }

  [[nodiscard]] bool is_interpreted() const {
    return pc_ >= vm_.interpreter_start && pc_ < vm_.interpreter_end;
  }

  void walk_chunks(std::span<const Chunk> chunks) {
    for (const Chunk& chunk : chunks) {
      chunk_end_ = chunk.end;
      return_from(chunk.start);
      if (walk_on() != Step::frozen_frames_follow) break;
    }
  }

  JavaStack finish() {
    const std::vector<FoundFrame>& frames = result_.found;
    result_.stack.truncated =
        frames.empty() || !(frames.back().function() == kFirstFrame || at_thread_start_);
    result_.classes.resize(frames.size());
    result_.positions.resize(frames.size());
    return std::move(result_);
  }

  // Between two calls, a frame may be half built. Each step from it must land on a return address to be
  // believed.
  bool start_anywhere(const Interruption& interrupted) {
    const capture_registers& registers = interrupted.registers;
    pc_ = registers.pc;
    sp_ = frame_sp_ = registers.sp;
    fp_ = registers.fp;
    // A stub, such as one that copies arrays, keeps the frame pointer.
    if (!is_interpreted() && !names_.method_around(pc_)) return_from(fp_ + 2 * kWord);
    if (is_interpreted()) {
      position_in_register_ = interrupted.interpreter_position;
      return true;
    }
    const auto site = names_.method_around(pc_);
    if (!site) return false;
    add_scopes(*site);
    return_from(frame_sp_ + site->frame_size);
    return true;
  }

  void cut_at_first_doubt() {
    std::vector<FoundFrame>& frames = result_.found;
    frames.erase(std::ranges::find(frames, nullptr, &FoundFrame::method), frames.end());
    std::erase_if(result_.monitors, [&](const HeldMonitor& held) {
      return held.depth >= std::ssize(frames) || held.class_name == kUnreadable;
    });
  }

  // Continues at the last Java frame before a call out of Java.
  void resume_at(Address anchor) {
    sp_ = frame_sp_ = word(anchor);
    pc_ = word(anchor + kWord) != 0 ? word(anchor + kWord) : word(sp_ - kWord);
    fp_at_ = anchor + 2 * kWord;
    fp_ = word(fp_at_);
  }

  void return_from(Address sp) {
    sp_ = frame_sp_ = sp;
    pc_ = processor::code_address_in(word(sp - kWord));
    fp_at_ = sp - 2 * kWord;
    fp_ = data(fp_at_);
  }

  Step walk_on() {
    Step step = Step::go_on;
    // Stubs add no frame, so the steps have a bound of their own.
    for (std::size_t steps = 0; step == Step::go_on; ++steps) {
      const std::vector<FoundFrame>& frames = result_.found;
      if (steps > 4 * kMostFrames || frames.size() >= kMostFrames ||
          (!frames.empty() && frames.back().function() == kFirstFrame)) {
        return Step::stop;
      }
      if (is_interpreted()) {
        step = interpreted_frame();
      } else if (pc_ == vm_.call_stub_return) {
        step = call_from_outside(slot(processor::kCallWrapper) + vm_.offsets.call_anchor);
      } else {
        step = generated_frame();
      }
    }
    return step;
  }

  Step call_from_outside(Address anchor) {
    const std::vector<FoundFrame>& frames = result_.found;
    at_thread_start_ = memory_.read<Address>(anchor) == 0U;
    if (at_thread_start_) return Step::stop;
    const std::string_view called = frames.empty() ? std::string_view() : frames.back().function();
    if (!called.ends_with(kInitializer)) {
      result_.pinning_frames.push_back(
          {loads_or_links(called) ? PinKind::class_loading : PinKind::native_frame,
           static_cast<int>(frames.size())});
    }
    resume_at(anchor);
    return Step::go_on;
  }

  // A frozen frame's links are counts of words from the frame, so that it can move.
  Step interpreted_frame() {
    if (frozen()) fp_ = sp_ - 2 * kWord + word(sp_ - 2 * kWord) * kWord;
    if (slot(kMethod) == 0) return Step::stop;
    const Method* method = names_.method(slot(kMethod));
    const bool is_native = method != nullptr && method->size == 0;
    Address bytecode = method != nullptr && !is_native ? slot(kBytecodePointer) - method->bytecodes : 0;
    // Running code stores its position only when it makes a call.
    const Address position = std::exchange(position_in_register_, 0);
    if (method != nullptr && position - method->bytecodes < method->size)
      bytecode = position - method->bytecodes;
    add_frame(method != nullptr && (is_native || bytecode < method->size) ? method : nullptr,
              {slot(kMethod), static_cast<std::uint32_t>(bytecode)});
    if (result_.found.size() == 1 && method != nullptr && bytecode - 1 < method->size)
      result_.previous_line = method->line_at(static_cast<std::uint32_t>(bytecode - 1));
    if (is_in_poller()) note_polled_fd(first_local() - kWord);
    if (wants_words()) note_words(sp_, first_local() + kWord);

    const Address bottom = fp_ - kMonitorTop * kWord;
    const Address top = static_cast<std::int64_t>(slot(kMonitorTop)) < 0 ? fp_ + slot(kMonitorTop) * kWord
                                                                         : slot(kMonitorTop);
    for (Address entry = top; entry >= sp_ && entry < bottom && bottom - entry < kPageSize;
         entry += 2 * kWord) {
      add_monitor(data(entry + kWord), /*narrow=*/false);
    }

    if (frozen() && fp_ + slot(kLocals) * kWord + kWord >= chunk_end_) return Step::frozen_frames_follow;
    const Address sender_sp = frozen() ? fp_ + slot(kSenderSp) * kWord : slot(kSenderSp);
    return_from(fp_ + 2 * kWord);
    frame_sp_ = sender_sp;
    return Step::go_on;
  }

  Step generated_frame() {
    using Kind = CodeSite::Kind;
    const CodeSite* site = names_.site(pc_);
    if (site != nullptr && site->kind == Kind::deoptimized)
      site = names_.site(word(frame_sp_ + site->offset));
    if (site == nullptr || site->kind == Kind::deoptimized) return Step::stop;
    if (site->kind == Kind::frozen_frames) return Step::frozen_frames_follow;
    if (site->kind == Kind::upcall) return call_from_outside(frame_sp_ + site->offset);
    if (!add_scopes(*site)) return Step::stop;
    return_from(frame_sp_ + site->frame_size);
    return frozen() && sp_ + 2 * kWord >= chunk_end_ ? Step::frozen_frames_follow : Step::go_on;
  }

  // Returns false if there is no room for them.
  bool add_scopes(const CodeSite& site) {
    for (const Scope& scope : site.scopes) {
      if (result_.found.size() == kMostFrames) return false;
      add_frame(names_.method(scope.method), {scope.method, scope.bytecode});
      if (wants_words()) note_words(sp_ - 2 * kWord, frame_sp_ + site.frame_size);
      std::for_each(scope.locks.rbegin(), scope.locks.rend(),
                    [&](const KeptValue& lock) { add_compiled_monitor(lock); });
      if (const auto& fd = scope.first_argument; is_in_poller())
        note_polled_fd(!fd ? 0 : fd->place == KeptValue::Place::stack ? frame_sp_ + fd->where : fp_at_);
    }
    return true;
  }

  // The innermost of its methods has the descriptor as its first argument, and needs it again after the wait.
  [[nodiscard]] bool is_in_poller() const {
    return !has_met_poller_ && result_.found.back().function().starts_with("sun.nio.ch.Poller.poll");
  }

  void note_polled_fd(Address at) {
    has_met_poller_ = true;
    result_.polled_fd_at = at;
    if (const int fd = memory_.read_or_zero<int>(at); fd > 0) result_.polled_fd = fd;
  }

  [[nodiscard]] bool completes_future() const {
    const std::string_view function = result_.found.back().function();
    return result_.completer_end == 0 &&
           function.starts_with("java.util.concurrent.CompletableFuture$Async") && function.ends_with(".run");
  }

  [[nodiscard]] bool wants_words() const { return words_ || completes_future(); }

  void note_words(Address start, Address end) {
    if (words_) return words_->push_back({start, end, result_.classes.back()});
    result_.completer_start = start;
    result_.completer_end = end;
  }

  void add_frame(const Method* method, CodePosition position) {
    result_.positions.push_back(method != nullptr ? position : CodePosition());
    result_.found.push_back({method, method != nullptr ? method->line_at(position.bytecode) : 0});
    result_.classes.push_back(method != nullptr ? method->holder : 0);
    if (method == nullptr || !method->name.ends_with(kInitializer)) return;
    result_.pinning_frames.push_back({PinKind::initializer, static_cast<int>(result_.found.size()) - 1});
    if (result_.initializing.empty())
      result_.initializing = method->name.substr(0, method->name.size() - kInitializer.size());
  }

  void add_compiled_monitor(const KeptValue& lock) {
    if (lock.place == KeptValue::Place::constant) {
      const auto [object, klass] = names_.constant_object(lock.where);
      return note_monitor(object, klass);
    }
    const bool on_stack = lock.place == KeptValue::Place::stack;
    add_monitor(!on_stack     ? fp_
                : lock.narrow ? memory_.read_or_zero<std::uint32_t>(frame_sp_ + lock.where)
                              : data(frame_sp_ + lock.where),
                lock.narrow);
  }

  // Once a collector has seen a chunk, the pointers in it are as the heap stores them.
  void add_monitor(Address pointer, bool narrow) {
    if (pointer == 0) return;
    const Address widened = jvm_widen(&vm_.layout, pointer);
    Address object = heap_.follow_locked(narrow ? widened : pointer);
    if (frozen() && !heap_.class_of(object)) {
      const bool coloured = vm_.layout.forwarding == JVM_ZGC_GENERATIONAL;
      object = heap_.follow_locked(coloured ? zgc_uncolour(pointer) : widened);
    }
    note_monitor(object, heap_.class_of(object).value_or(0));
  }

  void note_monitor(Address copied_at, Address klass) {
    const Address object = heap_.plain(copied_at);
    if (object != 0 && std::ranges::count(result_.monitors, object, &HeldMonitor::address) != 0) return;
    result_.monitors.push_back({names_.class_name(klass).value_or(std::string(kUnreadable)), object,
                                static_cast<int>(result_.found.size()) - 1, is_awaited(copied_at)});
  }

  [[nodiscard]] bool is_awaited(Address object) const {
    const Address monitor = vm_.layout.contentions != 0 ? jvm_monitor_in(data(object)) : 0;
    return monitor != 0 && memory_.read_or_zero<std::int32_t>(monitor + vm_.layout.contentions) > 0;
  }

  const Vm& vm_;
  Names& names_;
  const Memory& memory_;
  Heap heap_;
  Address pc_ = 0;
  Address sp_ = 0;
  Address frame_sp_ = 0;  // before an interpreted callee made room for its locals
  Address fp_ = 0;
  Address fp_at_ = 0;  // where it was saved
  std::vector<Address>* decisive_ = nullptr;
  std::optional<std::vector<FrameWords>> words_;
  Address chunk_end_ = 0;
  Address position_in_register_ = 0;
  bool has_met_poller_ = false;
  bool at_thread_start_ = false;
  JavaStack result_;
};

}  // namespace

void JavaStack::point_at_enter(Address object) {
  const auto is_entered = [&](const HeldMonitor& held) { return held.depth == 0 && held.address == object; };
  if (previous_line != 0 && std::ranges::any_of(monitors, is_entered))
    (found.empty() ? stack.frames.front().line : found.front().line) = previous_line;
}

void JavaStack::name_frames() {
  stack.frames.reserve(found.size());
  for (const FoundFrame& one : std::exchange(found, {})) {
    Frame& frame = stack.frames.emplace_back();
    frame.function = one.function();
    frame.language = Language::java;
    frame.line = one.line;
    if (one.method != nullptr) frame.file = one.method->file;
  }
}

JavaStack find_java_frames(const Vm& vm, Names& names, const Memory& capture, Address java_thread,
                           const Interruption& interrupted) {
  return Walker(vm, names, capture).walk(java_thread, interrupted);
}

JavaStack walk_java_stack(const Vm& vm, Names& names, const Memory& capture, Address java_thread) {
  JavaStack java = find_java_frames(vm, names, capture, java_thread);
  java.name_frames();
  return java;
}

std::optional<std::vector<FrameWords>> find_frame_words(const Vm& vm, Names& names, const Memory& memory,
                                                        Address java_thread, std::span<const Chunk> chunks) {
  return Walker(vm, names, memory).find_words(java_thread, chunks);
}

JavaStack walk_frozen_stack(const Vm& vm, Names& names, const Memory& memory, std::span<const Chunk> chunks,
                            std::vector<Address>& decisive) {
  JavaStack java = Walker(vm, names, memory).walk_frozen(chunks, decisive);
  java.name_frames();
  return java;
}

}  // namespace pintrace::hotspot
