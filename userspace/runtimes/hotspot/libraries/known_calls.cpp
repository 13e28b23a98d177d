#include "runtimes/hotspot/libraries/known_calls.hpp"

#include <algorithm>

#include "runtimes/hotspot/stacks/name_lists.hpp"

namespace pintrace::hotspot {

bool is_boxing(const MemberName& callee) {
  if (is_any(callee.type, {"scala/runtime/BoxesRunTime", "kotlin/coroutines/jvm/internal/Boxing"}))
    return callee.name.starts_with("box") || callee.name.starts_with("unbox");
  return (callee.name == "valueOf" || callee.name.ends_with("Value")) &&
         is_any(callee.type, {"java/lang/Boolean", "java/lang/Byte", "java/lang/Character", "java/lang/Short",
                              "java/lang/Integer", "java/lang/Long", "java/lang/Float", "java/lang/Double",
                              "java/lang/Number"});
}

bool is_plumbing(const MemberName& callee) {
  if (callee.type == "java/lang/System") return is_any(callee.name, {"nanoTime", "currentTimeMillis"});
  if (callee.type == "java/util/concurrent/TimeUnit") return starts_with_any(callee.name, {"to", "convert"});
  if (callee.type == "java/util/Objects") return callee.name == "requireNonNull";
  return is_boxing(callee) || marks_suspension(callee) ||
         is_any(callee.type, {"java/lang/Math", "kotlin/jvm/internal/Intrinsics", "kotlin/ResultKt"});
}

bool marks_suspension(const MemberName& callee) {
  return callee.type.starts_with("kotlin/coroutines/") && callee.name == "getCOROUTINE_SUSPENDED";
}

bool is_of_queue_or_semaphore(const MemberName& callee) {
  const std::string_view type = callee.type;
  return type.starts_with("java/util/") &&
         (type.ends_with("Queue") || type.ends_with("Deque") || type.ends_with("/Semaphore"));
}

bool puts_back(const MemberName& callee) {
  return is_of_queue_or_semaphore(callee) &&
         starts_with_any(callee.name, {"release", "put", "offer", "add", "push"});
}

}  // namespace pintrace::hotspot
