#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "runtimes/descriptor/advising.hpp"
#include "runtimes/hotspot/descriptor/hotspot_descriptor.hpp"

namespace pintrace::hotspot {
namespace {

constexpr std::uint32_t kFirstWhoseMonitorsUnmount = 24;

bool has_frame_of(std::span<const Frame> frames, std::string_view start) {
  return std::ranges::any_of(frames, [&](const Frame& frame) { return frame.function.starts_with(start); });
}

// "ConcurrentHashMap.compute"
std::string_view without_package(std::string_view function) {
  const std::size_t method = function.rfind('.');
  return method == 0 || method == std::string_view::npos
             ? function
             : function.substr(function.rfind('.', method - 1) + 1);
}

class JavaAdviser {
 public:
  JavaAdviser(const Event& event, const Pinner& pinner)
      : event_(event), stack_(*event.stack), pinner_(pinner), all_(pinners_of(event)) {}

  [[nodiscard]] std::string advice() const {
    // Whatever monitors a loader takes, the JVM's own frame is under them.
    if (const auto loading = std::ranges::find(all_, PinKind::class_loading, &Pinner::kind);
        loading != all_.end())
      return on_class_loading(*loading);
    const std::string advice = pinner_.is_by_monitor() ? on_monitor() : on_frame();
    return advice.empty() ? advice : advice + mention_other_pinner(event_, pinner_) + upgrade();
  }

 private:
  [[nodiscard]] std::span<const Frame> inside(const Pinner& pinner) const {
    return std::span(stack_.frames).first(pinner.depth);
  }

  // The outermost frame of the user's that the pinner has called back.
  [[nodiscard]] const Frame* callback_of(const Pinner& pinner) const {
    const auto frames = inside(pinner);
    const auto found = std::ranges::find(frames.rbegin(), frames.rend(), FrameOrigin::own, &Frame::origin);
    return found != frames.rend() ? &*found : nullptr;
  }

  [[nodiscard]] std::string upgrade() const {
    if (!std::ranges::all_of(all_, &Pinner::is_by_monitor) || event_.release >= kFirstWhoseMonitorsUnmount)
      return {};
    return " On JDK 24 and later, synchronized does not pin.";
  }

  [[nodiscard]] std::string on_class_loading(const Pinner& loading) const {
    const Frame& pinning = stack_.frames[loading.depth];
    const bool is_in_loader = loading.depth > 0 && pinning.origin == FrameOrigin::own;
    const Frame* loader = is_in_loader ? &pinning : callback_of(loading);
    const std::string name = loader != nullptr                      ? loader->function
                             : loading.depth == 0 && event_.monitor ? event_.monitor->class_name
                                                                    : "the class loader";
    return fmt::format(
        "A thread cannot unmount while the JVM loads a class for it, on JDK 25 either: load the class at "
        "start-up "
        "on a platform thread, or keep {} from waiting.",
        name);
  }

  [[nodiscard]] std::string on_frame() const {
    switch (pinner_.kind) {
      case PinKind::initializer:
      case PinKind::class_wait:
        return fmt::format(
            "Initialize {} at start-up on a platform thread, or keep its initializer from waiting.",
            pinner_.kind == PinKind::class_wait ? event_.awaited_class : initialized_class());
      case PinKind::native_frame:
        if (stack_.frames[pinner_.depth].function.starts_with("jdk.internal.reflect."))
          return "This reflective call goes through a native frame: call the method directly or through a "
                 "MethodHandle, or take out a -Djdk.reflect flag that asks for the native accessor.";
        return "No JDK unmounts under native code: wait outside this native call, or hand it to a pool of "
               "platform threads.";
      case PinKind::critical_section:
        // The JVM opens one by itself where it takes a monitor for its own work.
        return event_.monitor ? "" : "Do not wait between Continuation.pin and unpin.";
      default:
        return {};
    }
  }

  [[nodiscard]] std::string_view initialized_class() const {
    const std::string_view function = stack_.frames[pinner_.depth].function;
    return function.substr(0, function.rfind('.'));
  }

  [[nodiscard]] std::string on_monitor() const {
    const bool is_entering = event_.operation == Operation::monitor_enter;
    // A monitor that has not come free may be in a deadlock, which nothing here would mend.
    if (is_entering && event_.ongoing) return {};
    if (event_.release >= kFirstWhoseMonitorsUnmount)
      return fmt::format("On JDK {}, synchronized pins only because of -XX:LockingMode=1: remove that flag.",
                         event_.release);
    if (pinner_.kind == PinKind::monitor_enter) return "Make the owner of this monitor give it up sooner.";
    const Frame& frame = stack_.frames[pinner_.depth];
    if (frame.origin != FrameOrigin::own) return on_foreign_monitor(frame);
    if (pinner_.kind == PinKind::monitor_wait)
      return "Replace this synchronized and its wait with a ReentrantLock and a Condition.";
    if (has_frame_of(inside(pinner_), "java.util.concurrent.locks.Reentrant"))
      return "It waits for a lock inside this synchronized: take that lock outside, or drop the "
             "synchronized.";
    return "Wait outside this synchronized, or use a ReentrantLock instead.";
  }

  [[nodiscard]] std::string on_foreign_monitor(const Frame& frame) const {
    const std::string_view library = library_of(stack_, pinner_.depth);
    const std::string who = fmt::format(
        "{}{}", without_package(frame.function),
        library.empty()
            ? ""
            : fmt::format(" ({} {})", frame.origin == FrameOrigin::library ? "in" : "through", library));
    if (const Frame* callback = callback_of(pinner_))
      return fmt::format(
          "{} holds a monitor while it calls {}, which waits: do that waiting before the call, or on a pool "
          "of platform threads.",
          who, without_package(callback->function));
    return fmt::format("{} waits inside a monitor: hand this call to a pool of platform threads{}.", who,
                       library.empty() ? "" : ", or use a release of that library that does not");
  }

  const Event& event_;
  const Stack& stack_;
  const Pinner& pinner_;
  std::vector<Pinner> all_;
};

std::string advice_on_java_run(const Event& event) {
  const std::vector<Frame>& frames = event.stack->frames;
  // A thread that is pinned cannot yield, and native code does not.
  const bool may_yield = event.held_monitors.empty() && event.pinning_frames.empty() && !frames.empty() &&
                         frames.front().language == Language::java &&
                         frames[waiting_frame(*event.stack)].origin == FrameOrigin::own;
  return may_yield ? "Call Thread.yield() now and then, or compute on a pool of platform threads."
                   : "Compute on a pool of platform threads.";
}

}  // namespace

std::string advice_on_virtual_thread(const Event& event) {
  const Blame blame = blame_of(event);
  if (blame.pinned_by) return JavaAdviser(event, *blame.pinned_by).advice();
  if (event.type == EventType::busy) return advice_on_java_run(event);
  if (event.operation == Operation::page_fault)
    return "No JDK unmounts in a page fault: load the mapping ahead, or read it on a pool of platform "
           "threads.";
  if (event.operation != Operation::syscall) return {};
  if (has_frame_of(event.stack->frames, "sun.nio.ch.SelectorImpl."))
    return "Run this selector on a platform thread.";
  return "No JDK unmounts in native code or file I/O, so an upgrade will not help: move this call to a pool "
         "of "
         "platform threads.";
}

}  // namespace pintrace::hotspot
