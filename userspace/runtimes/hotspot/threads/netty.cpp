#include "runtimes/hotspot/threads/netty.hpp"

#include <algorithm>

namespace pintrace::hotspot {
namespace {

constexpr std::size_t kMostThreadLocals = 65'536;

// An object, and the way by which it was reached.
class Trail {
 public:
  Trail(Objects& objects, Address start) : objects_(&objects), object_(start) {}

  [[nodiscard]] Address object() const { return object_; }
  [[nodiscard]] const jvm_path& path() const { return path_; }
  [[nodiscard]] std::uint32_t offset_of(std::string_view field) const {
    return object_ != 0 ? objects_->offset_of(objects_->class_of(object_), field) : 0;
  }

  // It leads to null if there is no such field.
  [[nodiscard]] Trail to(std::string_view field) const {
    const std::uint32_t offset = offset_of(field);
    return step({offset, offset != 0 ? objects_->follow(object_, field) : 0});
  }

  [[nodiscard]] std::vector<Trail> to_elements() const {
    std::vector<Trail> trails;
    for (const Objects::Element element : objects_->placed_elements(object_, kMostThreadLocals))
      trails.push_back(step(element));
    return trails;
  }

 private:
  [[nodiscard]] Trail step(Objects::Element element) const {
    Trail next = *this;
    next.object_ = element.object;
    std::span(next.path_.steps)[next.length_++] = element.offset;
    return next;
  }

  Objects* objects_;
  Address object_;
  jvm_path path_{};
  std::size_t length_ = 0;
};

// Netty's own threads have them in a field. Shading may have changed the names of its packages.
Trail find_variables(Objects& objects, const Trail& thread) {
  if (thread.offset_of("threadLocalMap") != 0) return thread.to("threadLocalMap").to("indexedVariables");
  for (const Trail& entry : thread.to("threadLocals").to("table").to_elements()) {
    const Trail value = entry.to("value");
    if (value.object() != 0 && objects.class_name(value.object()).ends_with(".InternalThreadLocalMap"))
      return value.to("indexedVariables");
  }
  return {objects, 0};
}

// From 4.2 on, a handler of the loop's does the waiting.
bool describe_transport(Objects& objects, const Trail& loop, netty_layout& layout) {
  constexpr std::uint32_t kEventsOfSelector = 1024;
  const Trail handler = loop.offset_of("ioHandler") != 0 ? loop.to("ioHandler") : loop;
  const bool is_nio = handler.offset_of("unwrappedSelector") != 0;
  const Trail poller = is_nio ? handler.to("unwrappedSelector") : handler.to("epollFd");
  const Trail events = is_nio ? poller : handler.to("events");
  layout.to_poller = poller.path();
  layout.to_events = events.path();
  layout.poller_fd = is_nio ? poller.offset_of("epfd") : poller.offset_of("fd");
  layout.events_address = is_nio ? events.offset_of("pollArrayAddress") : events.offset_of("memoryAddress");
  if (layout.poller_fd == 0 || layout.events_address == 0) return false;
  layout.last_poller_fd = objects.memory().require<std::int32_t>(poller.object() + layout.poller_fd);
  layout.most_events = is_nio ? kEventsOfSelector : objects.number<std::uint32_t>(events.object(), "length");
  return layout.last_poller_fd >= 0;
}

std::uint32_t find_count_of_tasks(const Trail& queue) {
  const std::uint32_t index = queue.offset_of("consumerIndex");
  return index != 0 ? index : queue.offset_of("head");
}

// A queue of JCTools is a chain of arrays.
std::vector<Address> find_first_tasks(Objects& objects, Address loop) {
  constexpr std::size_t kLongestPiece = std::size_t{1} << 20U;
  Trail piece = Trail(objects, loop).to("taskQueue").to("consumerBuffer");
  if (piece.offset_of("array") != 0) piece = piece.to("array");
  return objects.elements(piece.object(), kLongestPiece);
}

}  // namespace

std::optional<NettyLoop> find_netty_loop(const Vm& vm, Objects& objects, Address java_thread) {
  const Trail thread(objects, objects.follow_handle(java_thread + vm.layout.thread_object));
  for (const Trail& found : find_variables(objects, thread).to_elements()) {
    // The other loops wait on a queue or block by design.
    if (found.offset_of("taskQueue") == 0 ||
        std::max({found.offset_of("ioHandler"), found.offset_of("selectStrategy")}) == 0 ||
        found.to("thread").object() != thread.object())
      continue;
    const Trail loop(objects, found.object());
    const Address executor =
        objects.ancestor_named(objects.class_of(loop.object()), ".SingleThreadEventExecutor");
    const std::int32_t ending =
        executor != 0 ? objects.constant(executor, "ST_SHUTTING_DOWN").value_or(0) : 0;
    const Address handler = loop.to("ioHandler").object();
    if (objects.number<std::int32_t>(loop.object(), "state") >= ending ||
        (handler != 0 && objects.class_name(handler).ends_with(".LocalIoHandler")))
      continue;
    netty_layout layout{};
    layout.java_thread = java_thread;
    layout.to_loop = found.path();
    layout.thread = loop.offset_of("thread");
    layout.state = loop.offset_of("state");
    layout.task_queue = loop.offset_of("taskQueue");
    layout.first_ending_state = ending;
    layout.tasks_taken = find_count_of_tasks(loop.to("taskQueue"));
    const bool is_known = describe_transport(objects, loop, layout);
    return NettyLoop{loop.object(), is_known ? std::optional(layout) : std::nullopt};
  }
  return std::nullopt;
}

bool is_close_future(Objects& objects, Address blocker) {
  return blocker != 0 && objects.class_name(blocker).ends_with(".channel.AbstractChannel$CloseFuture");
}

// A task may be wrapped in a future, which has the lambda, which has captured a latch, which has the object
// that threads park on. Other classes, such as a channel's, would lead to everything.
std::vector<Address> find_objects_of_tasks(Objects& objects, Address loop) {
  constexpr int kDeepestWrapping = 4;
  constexpr std::size_t kMostObjects = 8192;
  std::vector<Address> found = find_first_tasks(objects, loop);
  std::size_t next = 0;
  for (int depth = 0; depth < kDeepestWrapping; ++depth) {
    for (const std::size_t end = found.size(); next < end && found.size() < kMostObjects; ++next) {
      const std::string& name = objects.class_name(found[next]);
      const bool wraps = name.find("$$Lambda") != std::string::npos || name.ends_with("PromiseTask") ||
                         name.ends_with("RunnableAdapter") || name.starts_with("java.util.concurrent.Comp") ||
                         name == "java.util.concurrent.CountDownLatch";
      if (depth == 0 || wraps) std::ranges::copy(objects.referents(found[next]), std::back_inserter(found));
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace pintrace::hotspot
