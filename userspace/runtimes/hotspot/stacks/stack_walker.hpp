#pragma once

#include <vector>

#include "bpf/abi/records.h"
#include "model/event.hpp"
#include "runtimes/hotspot/stacks/names.hpp"
#include "runtimes/hotspot/vm/heap.hpp"

namespace pintrace::hotspot {

struct CodePosition {
  Address method = 0;  // 0 if it could not be read
  std::uint32_t bytecode = 0;
};

// A frame whose names have not been copied yet. It is good for as long as the results of Names are.
struct FoundFrame {
  const Method* method = nullptr;  // null if it could not be read
  int line = 0;

  [[nodiscard]] std::string_view function() const { return method != nullptr ? method->name : kUnreadable; }
};

struct JavaStack {
  static constexpr std::size_t kMostFrames = 1024;

  Stack stack;
  std::vector<FoundFrame> found;      // until name_frames() moves them to `stack`
  std::vector<Address> classes;       // of each frame, or 0
  std::vector<HeldMonitor> monitors;  // innermost first, each once; the one being entered or waited on too
  std::string initializing;           // the innermost class whose initializer is running
  std::vector<PinningFrame> pinning_frames;  // initializers, and those under native code or the JVM's own
  std::optional<int> polled_fd;              // what the JDK's poller is to wake the thread for
  Address polled_fd_at = 0;
  std::vector<CodePosition> positions;  // of each frame
  // The words of the frame that is to complete a CompletableFuture, one of which leads to it.
  Address completer_start = 0, completer_end = 0;
  int previous_line = 0;  // of the bytecode before the innermost frame's, if that frame is interpreted

  // For a thread that waits for this object's monitor. The interpreter steps past a monitorenter before it
  // blocks, which would name the first line inside the block.
  void point_at_enter(Address object);
  void name_frames();
};

// Where a frame keeps its values.
struct FrameWords {
  Address start = 0, end = 0;
  Address holder = 0;  // its method's class
};

// Where a thread was in the middle of Java code.
struct Interruption {
  capture_registers registers{};
  Address interpreter_position = 0;
};

// Walks the captured stack of the thread that a JavaThread runs: interpreted, compiled, inlined and frozen
// frames. Every frame's origin is
// left for Origins to mark.
JavaStack walk_java_stack(const Vm& vm, Names& names, const Memory& capture, Address java_thread);
// The same, but its frames are only found. That is the quick part. If it was in the middle of Java code, the
// walk starts at `interrupted`.
JavaStack find_java_frames(const Vm& vm, Names& names, const Memory& capture, Address java_thread,
                           const Interruption& interrupted = {});
// The same for the frames of a virtual thread that is not mounted. `decisive` gets the address of each word
// that the walk has gone by: another stack that has the same in those places has the same frames.
JavaStack walk_frozen_stack(const Vm& vm, Names& names, const Memory& memory, std::span<const Chunk> chunks,
                            std::vector<Address>& decisive);
// For each frame of the thread that a JavaThread runs, or if that is 0, for each in the chunks. Nothing
// unless the stack is whole.
std::optional<std::vector<FrameWords>> find_frame_words(const Vm& vm, Names& names, const Memory& memory,
                                                        Address java_thread, std::span<const Chunk> chunks);

}  // namespace pintrace::hotspot
